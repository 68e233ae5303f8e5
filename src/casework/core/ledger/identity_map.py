"""Rows that are changed in memory during one commit and written back together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import cache
from itertools import compress
from operator import attrgetter, ne
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from sqlalchemy import Table

from casework.core.ledger import bulk
from casework.core.ledger.transactions import Transaction
from casework.core.model.errors import NotFound


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]
    id: str


S = TypeVar("S", bound=_Dataclass)


class IdentityMap(Generic[S]):
    """One table's rows by id. Change their fields freely: `flush` writes the columns that differ.

    Loading a row locks the whole ledger.
    """

    def __init__(self, transaction: Transaction, table: Table, state: type[S], noun: str) -> None:
        self._transaction, self._table, self._noun = transaction, table, noun
        self._state: type[S] = state
        self._columns, self._values = _columns_of(state)
        self._rows: dict[str, S] = {}
        self._stored: dict[str, bulk.Values] = {}

    def __getitem__(self, row_id: str) -> S:
        if (row := self.get(row_id)) is None:
            raise NotFound(f"There is no {self._noun} {row_id!r}. Check the id.")
        return row

    def get(self, row_id: str) -> S | None:
        if row_id not in self._rows:
            self.load([row_id])
        return self._rows.get(row_id)

    def several(self, ids: Sequence[str]) -> list[S]:
        """Return those of the rows that exist."""
        self.load(set(ids))
        return [self._rows[row_id] for row_id in ids if row_id in self._rows]

    def loaded(self) -> Iterable[S]:
        return self._rows.values()

    def load(self, ids: Iterable[str]) -> None:
        """Fetch in one statement the rows that will be needed."""
        if missing := [row_id for row_id in ids if row_id not in self._rows]:
            for row in self._fetch(missing):
                self._rows[row.id], self._stored[row.id] = row, self._values(row)

    def reload(self, prefix: str = "") -> list[S]:
        """Take in what a statement has changed in the loaded rows whose ids begin with `prefix`.

        Flush before that statement.
        """
        chosen = [row_id for row_id in self._rows if row_id.startswith(prefix)]
        for values in bulk.select_by_id(self._transaction.connection(), self._table, self._columns, chosen):
            self._stored[values[0]] = values
            for column, value in zip(self._columns, values, strict=True):
                setattr(self._rows[values[0]], column, value)
        return [self._rows[row_id] for row_id in chosen]

    def forget(self, prefix: str) -> None:
        self._rows = {row_id: row for row_id, row in self._rows.items() if not row_id.startswith(prefix)}

    def changed(self) -> list[str]:
        """Return the ids of the rows that differ from what is stored."""
        return [row_id for row_id, row in self._rows.items() if self._values(row) != self._stored[row_id]]

    def flush(self) -> list[str]:
        """Write the rows that have changed, and return their ids."""
        updates: defaultdict[bulk.Columns, list[bulk.Values]] = defaultdict(list)
        for row_id in (changed := self.changed()):
            values = self._values(self._rows[row_id])
            differs: list[bool] = list(map(ne, values, self._stored[row_id]))
            updates[tuple(compress(self._columns, differs))].append((*compress(values, differs), row_id))
            self._stored[row_id] = values
        for columns, rows in updates.items():
            bulk.update_by_id(self._transaction, self._table, columns, rows)
        return changed

    def _fetch(self, row_ids: list[str]) -> list[S]:
        self._transaction.lock_ledger()
        rows = bulk.select_by_id(self._transaction.connection(), self._table, self._columns, row_ids)
        return [self._state(*values) for values in rows]


@cache
def _columns_of(state: type[_Dataclass]) -> tuple[bulk.Columns, Callable[[Any], bulk.Values]]:
    """Return the names of a state's columns, and a function that gives their values."""
    columns = tuple(field.name for field in fields(state))
    return columns, attrgetter(*columns)
