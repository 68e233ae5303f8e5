"""Read replays, and the records of the cases that they run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, and_, func, or_, select

from casework.core.ledger.changes.claims import Claim
from casework.core.ledger.queries.common import (
    AnyRow,
    PageRequest,
    as_record,
    found,
    in_parts,
    matching,
    page,
    without_snapshot,
)
from casework.core.ledger.rows import CallRow, Lease, QuestionRow, StepRow
from casework.core.ledger.states import JobState, MissionState
from casework.core.ledger.tables import calls, cases, charges, exchanges, jobs, missions, questions, steps
from casework.core.model import ids
from casework.core.model.costs import Tokens
from casework.core.model.money import to_dollars
from casework.core.model.records import Page
from casework.core.model.status import OPEN
from casework.features.replays.models import Outcome, ReplayedCase, ReplaySummary
from casework.features.replays.recording import PaidCall, Recording
from casework.features.replays.tables import replay_cases, replays

_JOB = [jobs.c[it.name].label(f"job_{it.name}_") for it in fields(JobState)]
_MISSION = [missions.c[it.name].label(f"mission_{it.name}_") for it in fields(MissionState)]
_CASES = (
    select(*_JOB, *_MISSION, cases, replay_cases.c.paid_calls)
    .select_from(replay_cases)
    .join(cases, cases.c.id == replay_cases.c.case_id)
    .join(jobs, jobs.c.id == cases.c.job_id)
    .join(missions, missions.c.id == jobs.c.mission_id)
    .where(cases.c.status.not_in(OPEN))
)


class Usage(NamedTuple):
    """What the model calls of some cases took at the time."""

    calls: int
    cost: int
    unpriced: int
    tokens: Tokens


def recordings_of(db: Connection, replay_id: str, case_ids: Sequence[str]) -> list[Recording]:
    """Return what some cases have recorded. Those that have been deleted or retried since are left out."""
    recordings: dict[str, Recording] = {}
    own = _CASES.where(replay_cases.c.replay_id == replay_id, replay_cases.c.case_id.in_(case_ids))
    for row in db.execute(own.order_by(replay_cases.c.case_id)):
        job, mission = JobState(*row[: len(_JOB)]), MissionState(*row[len(_JOB) : len(_JOB) + len(_MISSION)])
        described = row.title, row.function, row.metadata, row.input, row.exact_input
        claim = Claim(
            Lease(row.id, 0), job, mission, row.lane, 0, row.step_count, 0, *described, is_undoing=False
        )
        paid = [PaidCall(StepRow(*step), said) for step, said in json.loads(row.paid_calls or "[]")]
        recordings[row.id] = Recording(claim, row.result, row.error, paid)
    if not recordings:
        return []

    def rows_of(key: Column[str], names: Sequence[str]) -> Iterator[tuple[Recording, AnyRow]]:
        # Cases that are neighbours are one range of the key. The others get a range each.
        numbered = enumerate(recordings)
        runs = [
            list(it)
            for _, it in groupby(numbered, lambda it: (ids.job_of(it[1]), ids.number_of(it[1]) - it[0]))
        ]
        ranges = or_(*((key >= it[0][1]) & (key < f"{it[-1][1]}.") for it in runs))
        query = select(*(key.table.c[it] for it in names)).where(ranges).order_by(key)
        return ((recordings[ids.case_of(it[0])], it) for it in db.execute(query))

    for recording, row in rows_of(steps.c.id, StepRow._fields):
        recording.steps.append(StepRow(*row))
    for recording, row in rows_of(calls.c.case_id, CallRow._fields):
        recording.calls.append(CallRow._make(row))
    for recording, row in rows_of(exchanges.c.step_id, ("step_id", "messages")):
        recording.messages[row.step_id] = row.messages
    for recording, row in rows_of(questions.c.step_id, QuestionRow._fields):
        if row.kind in ("question", "approval"):
            recording.questions[row.step_id] = QuestionRow(*row)
    return list(recordings.values())


def usage_of(db: Connection, case_ids: Sequence[str]) -> Usage:
    summed = (func.coalesce(func.sum(charges.c[name]), 0) for name in ("cost", *Tokens._fields))
    query = select(func.count(), func.count(charges.c.cost), *summed).where(charges.c.model != "")
    parts = [db.execute(query.where(_inside(charges.c.id, part))).one() for part in in_parts(case_ids)]
    number, priced, cost, *tokens = (int(sum(column)) for column in zip(*parts, strict=True))
    return Usage(number, cost, number - priced, Tokens(*tokens))


def title_with_effect(db: Connection, case_ids: Sequence[str], titles: Sequence[str]) -> str | None:
    """Return one of the titles under which these cases recorded a step that must not run in a replay."""
    is_wait = and_(~steps.c.key.startswith("step"), ~steps.c.key.startswith("retired "))
    must_not_run = or_(steps.c.effect != "llm", steps.c.once != "?", steps.c.undo.is_not(None), is_wait)
    query = select(steps.c.title).where(steps.c.title.in_(titles), must_not_run).limit(1)
    return next(
        filter(None, (db.scalar(query.where(_inside(steps.c.id, part))) for part in in_parts(case_ids))), None
    )


def _inside(column: ColumnElement[str], case_ids: Sequence[str]) -> ColumnElement[bool]:
    in_range = (column > min(case_ids)) & (column < f"{max(case_ids)}.")
    return in_range & func.substr(column, 1, ids.CASE_ID_LENGTH).in_(case_ids)


@without_snapshot
def next_due(db: Connection) -> int | None:
    """Return the time from which some replay can be taken up."""
    due: int | None = db.scalar(select(func.min(replays.c.held_until)).where(replays.c.status.in_(OPEN)))
    return due


@without_snapshot
def cases_to_do(db: Connection, replay_id: str) -> Sequence[str]:
    to_do = select(replay_cases.c.case_id).filter_by(replay_id=replay_id, outcome=None)
    return db.scalars(to_do.order_by(replay_cases.c.case_id)).all()


@without_snapshot
def summary(db: Connection, replay_id: str) -> ReplaySummary:
    return _summary(found(db.execute(select(replays).filter_by(id=replay_id)).first(), "replay", replay_id))


def with_tallies(
    db: Connection, replay_id: str
) -> tuple[ReplaySummary, Sequence[tuple[Outcome | None, str | None]]]:
    rows = db.execute(select(replay_cases.c.outcome, replay_cases.c.tally).filter_by(replay_id=replay_id))
    return summary(db, replay_id), [(outcome, tally) for outcome, tally in rows.all()]


def listing(db: Connection, mission_id: str | None, paging: PageRequest) -> Page[ReplaySummary]:
    query = select(replays).where(replays.c.mission_ids.contains(mission_id or "", autoescape=True))
    return page(db, query, replays.c.id, paging, _summary, descending=True)


def replayed_cases(
    db: Connection, replay_id: str, outcome: Outcome | None, paging: PageRequest
) -> Page[ReplayedCase]:
    def record(row: AnyRow) -> ReplayedCase:
        own = {"case_id": row.case_id, "title": row.title, "outcome": row.outcome}
        return ReplayedCase.model_validate(json.loads(row.tally) | json.loads(row.details) | own)

    query = select(replay_cases, cases.c.title).join(cases, cases.c.id == replay_cases.c.case_id)
    query = query.where(replay_cases.c.replay_id == replay_id, replay_cases.c.outcome.is_not(None))
    return page(
        db, matching(query, {replay_cases.c.outcome: outcome}), replay_cases.c.case_id, paging, record
    )


def _summary(row: AnyRow) -> ReplaySummary:
    return as_record(
        ReplaySummary,
        row,
        mission_ids=row.mission_ids.split(),
        rerun=json.loads(row.rerun),
        cost=to_dollars(row.cost),
        budget=None if row.max_cost is None else to_dollars(row.max_cost),
        token_budget=row.max_tokens,
    )
