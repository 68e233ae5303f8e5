"""Making and editing missions."""

from collections.abc import Mapping

from sqlalchemy import insert

from casework.core.ledger.queries.missions import named
from casework.core.ledger.tables import missions
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids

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
    return ensure_named(books, None)


def ensure_named(books: Books, name: str | None) -> str:
    books.flush()
    return named(books.db, name) or create(
        books, ids.new_id(), name or _DEFAULT_NAME, "{}", None, name is None
    )


def edit(books: Books, mission_id: str, columns: Mapping[str, str | None]) -> None:
    mission = books.missions[mission_id]
    mission.policy += 1  # rules can read its name and metadata
    for column, value in columns.items():
        setattr(mission, column, value)
