"""Read and store schedules, and start the jobs of those that are due."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from casework.core.ledger.changes import audit, files, launching
from casework.core.ledger.queries.common import (
    AnyRow,
    Missions,
    PageRequest,
    among,
    as_record,
    found,
    page,
    value,
)
from casework.core.ledger.rows import NewJob
from casework.core.ledger.tables import file_uses, jobs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.cron import next_run
from casework.core.model.errors import Invalid
from casework.core.model.records import Page, Source
from casework.features.schedules.models import ScheduleRecord
from casework.features.schedules.tables import ScheduleRow, schedules

_ALL = select(
    *(column for column in schedules.c if column.name != "input"),
    jobs.c.created_at.label("last_run_at"),
    jobs.c.status.label("last_status"),
).outerjoin(jobs, jobs.c.id == schedules.c.last_job_id)

SCHEDULES_CHANGED = "schedules"
"""A commit has this topic if there may be a new time at which to run a schedule."""


def one(db: Connection, schedule_id: str, missions: Missions) -> ScheduleRecord:
    query = _ALL.where(schedules.c.id == schedule_id, among(schedules.c.mission_id, missions))
    return _record(found(db.execute(query).first(), "schedule", schedule_id))


def many(db: Connection, missions: Missions, paging: PageRequest) -> Page[ScheduleRecord]:
    return page(db, _ALL.where(among(schedules.c.mission_id, missions)), schedules.c.id, paging, _record)


def input_of(db: Connection, schedule_id: str) -> Any:
    return value(db.scalar(select(schedules.c.input).filter_by(id=schedule_id)))


def create(uow: UnitOfWork, row: ScheduleRow, file_ids: Sequence[str]) -> None:
    launching.check_agent(uow, row.mission_id, row.agent)
    add(uow, row)
    files.use(uow, file_ids, row.id, row.mission_id)


def create_from_draft(
    uow: UnitOfWork, row: ScheduleRow, file_ids: Sequence[str], job_id: str, revision: int
) -> None:
    launching.check_agent(uow, row.mission_id, row.agent)
    next_run(row.cron, row.timezone, uow.now)  # Every refusal must come before the first change.
    launching.close_draft(uow, job_id, revision, f"{row.created_by} turned this draft into a schedule.")
    create(uow, row, file_ids)


def add(uow: UnitOfWork, row: ScheduleRow) -> None:
    next_at = next_run(row.cron, row.timezone, uow.now)
    uow.db.execute(insert(schedules).values(**row._asdict(), next_at=next_at))
    uow.changes.topics.add(SCHEDULES_CHANGED)


def retime(uow: UnitOfWork, schedule_id: str, cron: str, timezone: str, enabled: bool) -> None:
    next_at = next_run(cron, timezone, uow.now)
    row = uow.db.execute(select(schedules.c.mission_id, schedules.c.agent).filter_by(id=schedule_id)).first()
    if enabled and row is not None:
        launching.check_agent(uow, *row)
    timing = {"cron": cron, "timezone": timezone, "next_at": next_at if enabled else None, "trouble": None}
    uow.db.execute(update(schedules).where(schedules.c.id == schedule_id).values(timing))
    uow.changes.topics.add(SCHEDULES_CHANGED)


def remove(uow: UnitOfWork, schedule_id: str) -> None:
    uow.db.execute(delete(schedules).where(schedules.c.id == schedule_id))
    uow.db.execute(delete(file_uses).where(file_uses.c.holder_id == schedule_id))


def turn_off_for_erasure(uow: UnitOfWork, schedule: AnyRow) -> None:
    trouble = "An erasure has changed its input. Check that, and turn it on again."
    uow.db.execute(update(schedules).filter_by(id=schedule.id).values(next_at=None, trouble=trouble))


def run_due(uow: UnitOfWork) -> int | None:
    """Start one job for each schedule that is due, however many runs it missed. Return the next time."""
    for row in uow.db.execute(select(schedules).where(schedules.c.next_at <= uow.now)).all():
        new = NewJob(row.agent, row.title, row.input, Source().model_dump_json(), f"schedule {row.cron}")
        try:
            launching.check_agent(uow, row.mission_id, row.agent)
            next_at = next_run(row.cron, row.timezone, uow.now)
        except Invalid as error:
            then: dict[str, object] = {"next_at": None, "trouble": str(error)}
            audit_entry = audit.AuditEntry(
                "Casework", "schedule.disable", row.id, row.mission_id, {"why": str(error)}
            )
        else:
            job_id = launching.insert_job(uow, row.mission_id, new, None)
            files.share(uow, row.id, job_id)
            then = {"next_at": next_at, "last_job_id": job_id}
            audit_entry = audit.AuditEntry(
                new.started_by, "job.start", job_id, row.mission_id, {"schedule_id": row.id}
            )
        uow.db.execute(update(schedules).where(schedules.c.id == row.id).values(then))
        audit.record(uow, audit_entry)
    soonest: int | None = uow.db.scalar(select(func.min(schedules.c.next_at)))
    return soonest


def _record(row: AnyRow) -> ScheduleRecord:
    return as_record(ScheduleRecord, row, agent_slug=row.agent, is_trigger=row.trigger is not None)
