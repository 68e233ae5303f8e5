"""Reading schedules."""

from sqlalchemy import Connection, select

from casework.ledger.queries.common import AnyRow, Missions, Window, among, as_record, found, page
from casework.ledger.tables import schedules
from casework.model.records import Page, ScheduleRecord

_ALL = select(*(column for column in schedules.c if column.name != "input"))


def one(db: Connection, schedule_id: str, missions: Missions) -> ScheduleRecord:
    query = _ALL.where(schedules.c.id == schedule_id, among(schedules.c.mission_id, missions))
    return _record(found(db.execute(query).first(), "schedule", schedule_id))


def many(db: Connection, missions: Missions, window: Window) -> Page[ScheduleRecord]:
    return page(db, _ALL.where(among(schedules.c.mission_id, missions)), schedules.c.id, window, _record)


def _record(row: AnyRow) -> ScheduleRecord:
    return as_record(ScheduleRecord, row, agent_slug=row.agent, is_trigger=row.trigger is not None)
