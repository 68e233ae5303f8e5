"""Encrypt every stored secret again with a new key."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Column, Connection, select, text, update

from casework.core.ledger.tables import IS_SEALED, proofs, questions, settings, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Conflict
from casework.kinds.controllers.tables import controllers

_SEALED = (
    (settings.c.value, settings.c.encrypted),
    (controllers.c.api_key, controllers.c.api_key.is_not(None)),
    (proofs.c.value, proofs.c.name == "key"),
    (questions.c.link_token, questions.c.link_token.is_not(None)),
    (steps.c.exact, text(IS_SEALED)),
)


class SealedValue(NamedTuple):
    column: Column[str]
    row_key: dict[str, str]
    text: str


def sealed_in(db: Connection) -> list[SealedValue]:
    return [
        SealedValue(column, {it.name: row._mapping[it] for it in column.table.primary_key}, row[0])
        for column, chosen in _SEALED
        for row in db.execute(select(column, *column.table.primary_key).where(chosen))
    ]


def reseal(uow: UnitOfWork, anew: Callable[[str], str | None]) -> int:
    """Encrypt all the secrets again, or none of them. `anew` returns None for one that it cannot open."""
    found = [(it, anew(it.text)) for it in sealed_in(uow.db)]
    if unreadable := sum(new is None for _, new in found):
        raise Conflict(
            f"{unreadable:,} of the secrets cannot be opened, so nothing was changed. "
            "Put the key that they were saved with in CASEWORK_OLD_SECRET_KEY, or enter them again first."
        )
    for (column, row_key, _), new in found:
        uow.db.execute(update(column.table).filter_by(**row_key).values({column.name: new}))
    uow.changes.agents = True
    return sum(it.column.table is not proofs for it, _ in found)
