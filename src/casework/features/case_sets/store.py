"""Find the cases of a choice, and keep the pinned sets."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, Missions, among, matching, mentions
from casework.core.ledger.tables import cases, jobs, questions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.clock import to_micros
from casework.core.model.records import AUTONOMY
from casework.core.model.status import Status
from casework.features.case_sets.models import CaseChoice, CaseSetRecord
from casework.features.case_sets.tables import pinned_cases


class Chosen(NamedTuple):
    case_id: str
    agent: str
    mission_id: str


def chosen(db: Connection, choice: CaseChoice, missions: Missions) -> list[Chosen]:
    """Return the cases of a choice, the latest first. Without a limit, that is one more than may be used."""
    in_job = within(cases.c.id, jobs.c.id)
    query = (
        select(cases.c.id, jobs.c.agent, jobs.c.mission_id)
        .select_from(jobs.join(cases, in_job))
        .where(among(jobs.c.mission_id, missions), jobs.c.owner.is_(None))
        .where(cases.c.status.in_([choice.status] if choice.status else [Status.COMPLETED, Status.FAILED]))
        # Actions and unreadable mail have a space in their function, and a job's own function has no name.
        .where(cases.c.function != "", ~cases.c.function.contains(" "))
        .where(mentions([cases.c.title, cases.c.metadata], choice.search or ""))
    )
    query = matching(
        query, {jobs.c.id: choice.job_id, jobs.c.agent: choice.agent, jobs.c.mission_id: choice.mission_id}
    )
    if choice.set is not None:
        query = query.where(cases.c.id.in_(select(pinned_cases.c.case_id).filter_by(name=choice.set)))
    if choice.case_ids is not None:
        query = query.where(cases.c.id.in_(choice.case_ids))
    if choice.since is not None:
        query = query.where(cases.c.started_at >= to_micros(choice.since))
    if choice.until is not None:
        query = query.where(cases.c.started_at < to_micros(choice.until))
    if choice.corrected:
        in_case = within(questions.c.step_id, cases.c.id)
        query = query.where(select(questions.c.step_id).where(in_case, questions.c.changed != "[]").exists())
    query = query.order_by(cases.c.id.desc()).limit(choice.limit or limits.REPLAY_CASES + 1)
    return [Chosen(*it) for it in db.execute(query)]


def sets_of(db: Connection, mission_id: str) -> list[CaseSetRecord]:
    own = pinned_cases.c
    counted = (
        select(own.name, own.agent, func.count())
        .filter_by(mission_id=mission_id)
        .group_by(own.name, own.agent)
    )
    return [
        CaseSetRecord(name=name, agent=agent, cases=number)
        for name, agent, number in db.execute(counted.order_by(own.name))
    ]


def set_that_keeps(db: Connection, job_id: str) -> str | None:
    name: str | None = db.scalar(
        select(pinned_cases.c.name).where(within(pinned_cases.c.case_id, job_id)).limit(1)
    )
    return name


def with_answers(db: Connection, mission_id: str, name: str) -> list[tuple[AnyRow, Sequence[AnyRow]]]:
    """Return each case of a set, with the questions that people answered in it."""
    members = select(pinned_cases.c.case_id).filter_by(mission_id=mission_id, name=name)
    answered = (
        select(steps.c.title, questions.c.answer, questions.c.initial)
        .join(steps, steps.c.id == questions.c.step_id)
        .where(questions.c.answered_by != AUTONOMY, questions.c.kind.in_(("question", "approval")))
        .order_by(questions.c.step_id)
    )
    rows = db.execute(select(cases).where(cases.c.id.in_(members)).order_by(cases.c.id)).all()
    return [(it, db.execute(answered.where(within(questions.c.step_id, it.id))).all()) for it in rows]


def replace(uow: UnitOfWork, mission_id: str, name: str, members: Sequence[Chosen]) -> None:
    uow.db.execute(delete(pinned_cases).filter_by(mission_id=mission_id, name=name))
    still_there = {it for it in {ids.job_of(it.case_id) for it in members} if uow.jobs.get(it)}
    if rows := [it._asdict() | {"name": name} for it in members if ids.job_of(it.case_id) in still_there]:
        uow.db.execute(insert(pinned_cases), rows)
    uow.changes.missions.add(mission_id)
