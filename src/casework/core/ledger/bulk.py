"""Run the statements that every step needs, with all of a commit's rows in as few calls as possible.

Building or binding a SQLAlchemy statement for each step would cost more than the step itself, so these go
straight to the driver. Only names and types from our own tables are ever put into this SQL.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import Connection, LargeBinary, Table
from sqlalchemy.dialects import postgresql

from casework.core.model import limits

T = TypeVar("T")
Columns = tuple[str, ...]
Values = tuple[Any, ...]

_ROWS_AT_ONCE = 256
_FEW = 4
"""Up to this many rows are sent one by one, which costs no more than sending them together."""


def run(db: Connection, sql: str, values: Sequence[Any] = ()) -> Any:
    """Run SQL on the driver's own connection, and return its cursor."""
    driver: Any = db.connection.driver_connection
    return driver.execute(sql, values)


def select_by_id(db: Connection, table: Table, columns: Columns, ids: Sequence[str]) -> list[Values]:
    found: list[Values] = []
    for part in _in_parts(ids):
        found += run(db, _select(_mark(db), table, columns, len(part)), part).fetchall()
    return found


def upsert(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Insert or replace rows. A row that is already there keeps the columns that are only added to."""
    if len(rows) > _FEW and _mark(db) == "?":
        _upsert_as_values(db, table, columns, rows)
    elif len(rows) <= _FEW or (document := _as_json(table, columns, rows)) is None:
        _one_by_one(db, _upsert(table, columns, _values((_mark(db),) * len(columns), 1), False), rows)
    elif len(document) <= limits.COMMIT_BYTES:
        run(db, _upsert(table, columns, _from_json(table, columns), False), [document])
    else:  # PostgreSQL refuses a JSON document of over 256 MiB.
        del document
        upsert(db, table, columns, rows[: len(rows) // 2])
        upsert(db, table, columns, rows[len(rows) // 2 :])


def size_of(row: Iterable[Any]) -> int:
    """Return roughly how many bytes a row takes, counting only its texts and its binary content."""
    return sum([len(cell) for cell in row if type(cell) in (str, bytes)])


def add_up(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Insert rows, or add their values to those of the rows with their keys."""
    _one_by_one(db, _upsert(table, columns, _values((_mark(db),) * len(columns), 1), True), rows)


def update_by_id(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Update rows by their ids.

    Each row holds the values of `columns`, then the id. A column that is only added to gains its value.
    """
    alike: defaultdict[Values, list[str]] = defaultdict(list)
    if len(rows) > _FEW and len({row[-1] for row in rows}) == len(rows):
        for row in rows:
            alike[row[:-1]].append(row[-1])
    if not 0 < len(alike) * _FEW < len(rows):
        _one_by_one(db, _update(_mark(db), table, columns, 1), rows)
        return
    for values, ids in alike.items():
        for part in _in_parts(ids):
            run(db, _update(_mark(db), table, columns, len(part)), (*values, *part))


def _one_by_one(db: Connection, sql: str, rows: list[Values]) -> None:
    if len(rows) == 1:
        run(db, sql, rows[0])
    else:
        db.connection.cursor().executemany(sql, rows)


def _upsert_as_values(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Upsert many rows in SQLite.

    Its driver is far slower with a None than with a number, so empty columns are not bound.
    """
    marks = tuple("NULL" if it.count(None) == len(rows) else "?" for it in zip(*rows, strict=True))
    bound = itemgetter(*(number for number, mark in enumerate(marks) if mark == "?"))
    for part in _in_parts(rows):
        sql = _upsert(table, columns, _values(marks, len(part)), False)
        run(db, sql, tuple(chain.from_iterable(map(bound, part))))


def _as_json(table: Table, columns: Columns, rows: list[Values]) -> str | None:
    """Return the rows as one JSON document for PostgreSQL, or None if they have bytes, a NUL or the same key
    twice.
    """
    key = itemgetter(*map(columns.index, table.primary_key.columns.keys()))
    if len(set(map(key, rows))) < len(rows) or any(isinstance(it.type, LargeBinary) for it in table.c):
        return None
    return None if "\\u0000" in (document := to_json(rows).decode()) else document


def _in_parts(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split the items into parts whose sizes are powers of two, so that few statements are prepared."""
    start = 0
    while left := len(items) - start:
        size = min(1 << left.bit_length() - 1, _ROWS_AT_ONCE)
        yield items[start : (start := start + size)]


def _mark(db: Connection) -> str:
    return "?" if db.dialect.name == "sqlite" else "%s"


def _names(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@lru_cache(maxsize=512)
def _select(mark: str, table: Table, columns: Columns, count: int) -> str:
    return f"SELECT {_names(columns)} FROM {table.name} WHERE id IN ({', '.join([mark] * count)})"


@lru_cache(maxsize=512)
def _values(marks: Columns, count: int) -> str:
    return "VALUES " + ", ".join([f"({', '.join(marks)})"] * count)


@lru_cache
def _from_json(table: Table, columns: Columns) -> str:
    dialect = postgresql.dialect()  # type: ignore[no-untyped-call]
    types = (table.c[name].type.compile(dialect).partition(" COLLATE")[0] for name in columns)
    cells = ", ".join(f"(it ->> {number})::{name}" for number, name in enumerate(types))
    return f"SELECT {cells} FROM jsonb_array_elements(%s::jsonb) AS it"


@lru_cache(maxsize=512)
def _upsert(table: Table, columns: Columns, source: str, adding: bool) -> str:
    key = table.primary_key.columns.keys()
    changed = [name for name in columns if name not in key and (adding or not table.c[name].info)]
    changes = ", ".join(_set(table, name, f'excluded."{name}"') for name in changed)
    return (
        f"INSERT INTO {table.name} ({_names(columns)}) {source} "
        f"ON CONFLICT ({_names(key)}) DO UPDATE SET {changes}"
    )


@lru_cache(maxsize=512)
def _update(mark: str, table: Table, columns: Columns, count: int) -> str:
    changes = ", ".join(_set(table, name, mark) for name in columns)
    return f"UPDATE {table.name} SET {changes} WHERE id IN ({', '.join([mark] * count)})"


def _set(table: Table, name: str, value: str) -> str:
    return f'"{name}" = {table.name}."{name}" + {value}' if table.c[name].info else f'"{name}" = {value}'
