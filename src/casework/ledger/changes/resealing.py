"""Encrypting every secret anew."""

from collections.abc import Callable

from sqlalchemy import Column, Connection, select, update

from casework.ledger.books import Books
from casework.ledger.tables import controllers, proofs, settings
from casework.model.errors import Conflict

_SEALED = (
    (settings.c.value, settings.c.encrypted),
    (controllers.c.api_key, controllers.c.api_key.is_not(None)),
    (proofs.c.value, proofs.c.name == "key"),
)


def sealed_in(db: Connection) -> list[tuple[Column[str], str]]:
    return [(column, it) for column, chosen in _SEALED for it in db.scalars(select(column).where(chosen))]


def reseal(books: Books, anew: Callable[[str], str | None]) -> int:
    """All of them or none. `anew` gives None for one that it cannot open."""
    found = [(column, it, anew(it)) for column, it in sealed_in(books.db)]
    if unreadable := sum(new is None for _, _, new in found):
        raise Conflict(
            f"{unreadable:,} of the secrets cannot be opened, so nothing was changed. "
            "Put the key that they were saved with in CASEWORK_OLD_SECRET_KEY, or enter them again first."
        )
    for column, old, new in found:
        books.db.execute(update(column.table).where(column == old).values({column.name: new}))
    books.notice.agents = True
    return sum(column.table is not proofs for column, _, _ in found)
