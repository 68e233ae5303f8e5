"""Keep the state of each trigger, and turn each arrival into one case."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from casework.core.ledger.changes import files, launching
from casework.core.ledger.changes.batches import add_to
from casework.core.ledger.changes.missions import ensure_named
from casework.core.ledger.queries.common import Missions, among
from casework.core.ledger.rows import BatchPlan, FileRow, NewCase, NewJob, SettingRow
from casework.core.ledger.tables import cases, jobs, settings
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, limits
from casework.core.model.clock import DAY, to_datetime
from casework.core.model.records import Source
from casework.core.model.status import OPEN, Status
from casework.core.model.text import clean_title
from casework.features.events.tables import events
from casework.features.triggers.models import ArrivalRecord, Outcome
from casework.features.triggers.tables import arrivals, triggers

CHANGED = "triggers"
"""A commit has this topic if a trigger has been paused or resumed."""
_LISTED = 10


class State(NamedTuple):
    paused: bool = False
    position: str | None = None
    checked_at: int | None = None
    problem: str | None = None
    problem_at: int | None = None
    refusals: str = "[]"
    job_id: str | None = None
    job_key: str | None = None


class Destination(NamedTuple):
    """The job that a trigger's cases go to."""

    agent: str
    agent_title: str
    version: int | None
    concurrency: int
    mission_name: str | None


def state_of(db: Connection, trigger_id: str) -> State:
    row = db.execute(select(*(triggers.c[it] for it in State._fields)).filter_by(id=trigger_id)).first()
    return State() if row is None else State(*row)


def target_of(db: Connection, trigger_id: str, reference: str) -> str | None:
    """Return the id of the case or the job that an arrival has gone to, if it has come before."""
    found: str | None = db.scalar(
        select(arrivals.c.target_id).filter_by(trigger=trigger_id, digest=_digest(reference))
    )
    return found


def latest_arrivals(db: Connection, trigger_id: str, missions: Missions) -> list[ArrivalRecord]:
    latest = (
        select(arrivals)
        .filter_by(trigger=trigger_id)
        .order_by(arrivals.c.at.desc())
        .limit(_LISTED)
        .subquery()
    )
    is_its_job = jobs.c.id == func.substr(latest.c.target_id, 1, ids.JOB_ID_LENGTH)
    joined = (
        latest.outerjoin(jobs, is_its_job & among(jobs.c.mission_id, missions) & jobs.c.owner.is_(None))
        .outerjoin(cases, (cases.c.id == latest.c.target_id) & (cases.c.job_id == jobs.c.id))
        .outerjoin(events, events.c.id == latest.c.event_id)
    )
    title, status = (func.coalesce(cases.c[it], jobs.c[it]).label(it) for it in ("title", "status"))
    return [
        ArrivalRecord(
            at=to_datetime(row.at),
            outcome=row.outcome,
            job_id=ids.job_of(row.target_id),
            case_id=None if row.outcome == "job" or ids.is_root(row.target_id) else row.target_id,
            title=row.title,
            status=row.status,
            is_taken=row.event_id and row.step_id is not None,
        )
        for row in db.execute(
            select(latest, title, status, events.c.step_id).select_from(joined).order_by(latest.c.at.desc())
        )
    ]


def save(uow: UnitOfWork, trigger_id: str, columns: dict[str, Any]) -> None:
    if not uow.db.execute(update(triggers).filter_by(id=trigger_id).values(columns)).rowcount:
        uow.db.execute(insert(triggers).values({"id": trigger_id, **State()._asdict(), **columns}))


def pause(uow: UnitOfWork, trigger_id: str, paused: bool) -> None:
    save(uow, trigger_id, {"paused": paused})
    uow.changes.topics.add(CHANGED)


def save_secret(uow: UnitOfWork, row: SettingRow) -> None:
    uow.put(settings, row)


def note_check(uow: UnitOfWork, trigger_id: str, problem: str | None) -> None:
    since = problem and (state_of(uow.db, trigger_id).problem_at or uow.now)
    save(uow, trigger_id, {"checked_at": uow.now, "problem": problem, "problem_at": since})


def note_refusal(uow: UnitOfWork, trigger_id: str, reason: str) -> None:
    earlier = json.loads(state_of(uow.db, trigger_id).refusals)
    save(uow, trigger_id, {"refusals": json_text.dump([[uow.now, reason], *earlier][:_LISTED])})


def note_arrival(
    uow: UnitOfWork,
    trigger_id: str,
    reference: str,
    outcome: Outcome,
    target_id: str,
    event_id: str | None = None,
) -> None:
    if target_of(uow.db, trigger_id, reference) is None:
        row = {"outcome": outcome, "target_id": target_id, "event_id": event_id}
        uow.db.execute(
            insert(arrivals).values(trigger=trigger_id, digest=_digest(reference), at=uow.now, **row)
        )


def add_case(
    uow: UnitOfWork,
    trigger_id: str,
    reference: str,
    destination: Destination,
    new: NewCase,
    new_files: Sequence[FileRow] = (),
    outcome: Outcome = "case",
) -> str:
    """Make an arrival a case of today's job, unless it has come before. Return the id of its case."""
    if earlier := target_of(uow.db, trigger_id, reference):
        return earlier
    job = uow.jobs[_todays_job(uow, trigger_id, destination)]
    plan = BatchPlan("arrivals", destination.concurrency)
    _, number = add_to(uow, job, ids.case_id(job.id, 1), plan, [new], False)
    for file in new_files:
        files.add_for_job(uow, file, job.id, job.mission_id)
    if (root := uow.cases[ids.root_id(job.id)]).status not in OPEN:
        uow.move(root, Status.ACTIVE)  # The last of the open cases wakes it when it ends.
        uow.patch(cases, root.id, result=None, error=None)
    note_arrival(uow, trigger_id, reference, outcome, case_id := ids.case_id(job.id, number))
    return case_id


def delete_old_calls(uow: UnitOfWork) -> None:
    is_old = arrivals.c.at < uow.now - limits.WEBHOOK_ID_DAYS * DAY
    uow.db.execute(delete(arrivals).where(arrivals.c.trigger.startswith("webhook "), is_old))


def _todays_job(uow: UnitOfWork, trigger_id: str, to: Destination) -> str:
    """Return the job for a trigger's arrivals. After a new day, a new version or a stop, it is another."""
    state, day = state_of(uow.db, trigger_id), to_datetime(uow.now)
    key = json_text.dump([day.date().isoformat(), to.agent, to.version, to.mission_name])
    job = uow.jobs.get(state.job_id) if state.job_id and state.job_key == key else None
    if (
        job
        and uow.cases[ids.root_id(job.id)].status != Status.CANCELLED
        and job.case_count < limits.CASES_PER_JOB
    ):
        return job.id
    title = clean_title(f"{to.agent_title}: {trigger_id}, {day.day} {day:%b %Y}")
    new = NewJob(to.agent, title, "{}", Source().model_dump_json(), trigger_id)
    job_id, _ = launching.create(uow, ensure_named(uow, to.mission_name), new)
    uow.jobs[job_id].version = to.version
    save(uow, trigger_id, {"job_id": job_id, "job_key": key})
    return job_id


def _digest(reference: str) -> str:
    return hashlib.sha256(reference.encode(errors="replace")).hexdigest()
