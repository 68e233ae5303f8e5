"""Read missions."""

from sqlalchemy import Connection, bindparam, func, select

from casework.core.ledger.queries.common import (
    AnyRow,
    Missions,
    PageRequest,
    all_statuses,
    among,
    cost_of,
    found,
    page,
    value,
    without_snapshot,
)
from casework.core.ledger.tables import missions
from casework.core.model.clock import to_datetime
from casework.core.model.records import MissionRecord, Page

_ONE = select(missions).where(missions.c.id == bindparam("id"))


@without_snapshot
def one(db: Connection, mission_id: str) -> MissionRecord:
    return _record(found(db.execute(_ONE, {"id": mission_id}).first(), "mission", mission_id))


def many(db: Connection, wanted: Missions, paging: PageRequest) -> Page[MissionRecord]:
    return page(db, select(missions).where(among(missions.c.id, wanted)), missions.c.id, paging, _record)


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


def named(db: Connection, name: str | None) -> str | None:
    """Return the id of the oldest mission of this name, or without one, of the first mission."""
    chosen = missions.c.is_default if name is None else missions.c.name == name
    mission_id: str | None = db.scalar(select(func.min(missions.c.id)).where(chosen))
    return mission_id
