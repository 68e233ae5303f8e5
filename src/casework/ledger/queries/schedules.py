"""Reading schedules."""

from typing import Any

from sqlalchemy import Connection, select

from casework.ledger.queries.common import AnyRow, Missions, Window, among, as_record, found, page, value
from casework.ledger.tables import jobs, schedules
from casework.model.records import Page, ScheduleRecord

_ALL = select(
    *(column for column in schedules.c if column.name != "input"),
    jobs.c.created_at.label("last_run_at"),
    jobs.c.status.label("last_status"),
).outerjoin(jobs, jobs.c.id == schedules.c.last_job_id)


def one(db: Connection, schedule_id: str, missions: Missions) -> ScheduleRecord:
    query = _ALL.where(schedules.c.id == schedule_id, among(schedules.c.mission_id, missions))
    return _record(found(db.execute(query).first(), "schedule", schedule_id))


def many(db: Connection, missions: Missions, window: Window) -> Page[ScheduleRecord]:
    return page(db, _ALL.where(among(schedules.c.mission_id, missions)), schedules.c.id, window, _record)


def input_of(db: Connection, schedule_id: str) -> Any:
    return value(db.scalar(select(schedules.c.input).filter_by(id=schedule_id)))


def _record(row: AnyRow) -> ScheduleRecord:
    return as_record(ScheduleRecord, row, agent_slug=row.agent, is_trigger=row.trigger is not None)
