"""Making and editing missions."""

from collections.abc import Mapping

from sqlalchemy import insert, select

from casework.ledger.books import Books
from casework.ledger.tables import missions
from casework.model import ids

_DEFAULT_NAME = "General"


def create(
    books: Books, mission_id: str, name: str, metadata: str, agents: str | None, is_default: bool = False
) -> str:
    books.db.execute(
        insert(missions).values(
            id=mission_id,
            name=name,
            metadata=metadata,
            agents=agents,
            is_default=is_default,
            counts="{}",
            cost=0,
            created_at=books.now,
        )
    )
    return mission_id


def ensure_default(books: Books) -> str:
    """The mission of jobs that name none."""
    found: str | None = books.db.scalar(select(missions.c.id).where(missions.c.is_default))
    return found or create(books, ids.new_id(), _DEFAULT_NAME, "{}", None, is_default=True)


def edit(books: Books, mission_id: str, columns: Mapping[str, str | None]) -> None:
    mission = books.missions[mission_id]
    mission.policy += 1  # rules can read its name and metadata
    for column, value in columns.items():
        setattr(mission, column, value)
