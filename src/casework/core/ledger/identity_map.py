"""Rows that are changed in memory during one commit and written back together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import compress
from operator import attrgetter, ne
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from sqlalchemy import Connection, Table

from casework.core.ledger import bulk
from casework.core.model.errors import NotFound


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


S = TypeVar("S", bound=_Dataclass)


class IdentityMap(Generic[S]):
    """One table's rows by id. Change their fields freely: `flush` writes the columns that differ."""

    def __init__(self, db: Connection, table: Table, state: type[S], noun: str) -> None:
        self._db, self._table, self._noun = db, table, noun
        self._state: type[S] = state
        self._columns = tuple(field.name for field in fields(state))
        self._values = attrgetter(*self._columns)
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

    def load(self, ids: Iterable[str]) -> None:
        """Fetch in one statement the rows that will be needed."""
        missing = [row_id for row_id in ids if row_id not in self._rows]
        for values in bulk.select_by_id(self._db, self._table, self._columns, missing):
            self._rows[values[0]] = self._state(*values)
            self._stored[values[0]] = values

    def reload(self) -> None:
        """Take in what a statement changed behind our back. Flush before that statement."""
        for values in bulk.select_by_id(self._db, self._table, self._columns, list(self._rows)):
            self._stored[values[0]] = values
            for column, value in zip(self._columns, values, strict=True):
                setattr(self._rows[values[0]], column, value)

    def forget(self, prefix: str) -> None:
        self._rows = {row_id: row for row_id, row in self._rows.items() if not row_id.startswith(prefix)}

    def flush(self) -> None:
        updates: defaultdict[bulk.Columns, list[bulk.Values]] = defaultdict(list)
        for row_id, row in self._rows.items():
            values: bulk.Values = self._values(row)
            stored = self._stored[row_id]
            if values != stored:
                differs: list[bool] = list(map(ne, values, stored))
                updates[tuple(compress(self._columns, differs))].append((*compress(values, differs), row_id))
                self._stored[row_id] = values
        for columns, rows in updates.items():
            bulk.update_by_id(self._db, self._table, columns, rows)
