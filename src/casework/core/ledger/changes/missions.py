"""Make and edit missions."""

from collections.abc import Mapping

from sqlalchemy import insert

from casework.core.ledger.queries.missions import named
from casework.core.ledger.tables import missions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids

_DEFAULT_NAME = "General"


def create(
    uow: UnitOfWork, mission_id: str, name: str, metadata: str, agents: str | None, is_default: bool = False
) -> str:
    uow.db.execute(
        insert(missions).values(
            id=mission_id,
            name=name,
            metadata=metadata,
            agents=agents,
            is_default=is_default,
            counts="{}",
            cost=0,
            created_at=uow.now,
        )
    )
    return mission_id


def ensure_default(uow: UnitOfWork) -> str:
    """Return the mission of jobs that name none."""
    return ensure_named(uow, None)


def ensure_named(uow: UnitOfWork, name: str | None) -> str:
    uow.flush()
    return named(uow.db, name) or create(uow, ids.new_id(), name or _DEFAULT_NAME, "{}", None, name is None)


def edit(uow: UnitOfWork, mission_id: str, columns: Mapping[str, str | None]) -> None:
    mission = uow.missions[mission_id]
    mission.policy += 1  # Rules can read its name and metadata.
    for column, value in columns.items():
        setattr(mission, column, value)
