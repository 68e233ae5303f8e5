"""Reading missions."""

from sqlalchemy import Connection, bindparam, select

from casework.ledger.queries.common import (
    AnyRow,
    Missions,
    Window,
    all_statuses,
    among,
    cost_of,
    found,
    page,
    value,
)
from casework.ledger.tables import missions
from casework.model.clock import to_datetime
from casework.model.records import MissionRecord, Page

_ONE = select(missions).where(missions.c.id == bindparam("id"))


def one(db: Connection, mission_id: str) -> MissionRecord:
    return _record(found(db.execute(_ONE, {"id": mission_id}).first(), "mission", mission_id))


def many(db: Connection, wanted: Missions, window: Window) -> Page[MissionRecord]:
    return page(db, select(missions).where(among(missions.c.id, wanted)), missions.c.id, window, _record)


def _record(row: AnyRow) -> MissionRecord:
    return MissionRecord(
        id=row.id,
        name=row.name,
        metadata=value(row.metadata),
        agents=value(row.agents),
        counts=all_statuses(value(row.counts)),
        **cost_of(row),
        created_at=to_datetime(row.created_at),
    )
