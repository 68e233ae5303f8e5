"""Run the statements that every step needs, with all of a commit's rows in as few calls as possible.

Building or binding a SQLAlchemy statement for each step would cost more than the step itself, so these go
straight to the driver. Only names and types from our own tables are ever put into this SQL.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import add, itemgetter
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import Connection, LargeBinary, Table
from sqlalchemy.dialects import postgresql

from casework.core.ledger.transactions import Transaction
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


def select_by_id(
    db: Connection, table: Table, columns: Columns, ids: Sequence[str], lock: bool = False
) -> list[Values]:
    mark = "?" if db.dialect.name == "sqlite" else "%s"
    locking = " ORDER BY id FOR NO KEY UPDATE" if lock and mark != "?" else ""
    found: list[Values] = []
    for condition, bound in _id_conditions(mark, ids):
        found += run(db, _select(table, columns, condition + locking), bound).fetchall()
    return found


def insert(transaction: Transaction, table: Table, row: Mapping[str, Any]) -> None:
    marks = _marks(transaction.mark, len(row))
    transaction.write(
        f"INSERT INTO {table.name} ({_names(tuple(row))}) VALUES ({marks})", tuple(row.values())
    )


def delete_by_id(transaction: Transaction, table: Table, ids: Sequence[str]) -> None:
    for condition, bound in _id_conditions(transaction.mark, ids):
        transaction.write(f"DELETE FROM {table.name} WHERE id {condition}", bound)


def upsert(transaction: Transaction, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Insert or replace rows. A row that is already there keeps the columns that are only added to."""
    if len(rows) > _FEW and transaction.mark == "?":
        _upsert_as_values(transaction, table, columns, rows)
    elif len(rows) == 1 or (document := _as_json(transaction, table, columns, rows)) is None:
        source = _values((transaction.mark,) * len(columns), 1)
        transaction.write_many(_upsert(table, columns, source, False), rows)
    elif len(document) <= limits.COMMIT_BYTES:
        transaction.write(_upsert(table, columns, _from_json(table, columns), False), [document])
    else:  # PostgreSQL refuses a JSON document of over 256 MiB.
        del document
        upsert(transaction, table, columns, rows[: len(rows) // 2])
        upsert(transaction, table, columns, rows[len(rows) // 2 :])


def size_of(row: Iterable[Any]) -> int:
    """Return roughly how many bytes a row takes, counting only its texts and its binary content."""
    return sum([len(cell) for cell in row if type(cell) in (str, bytes)])


def add_up(transaction: Transaction, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Insert rows, or add their values to those of the rows with their keys. The key's columns come first."""
    width, sums = len(table.primary_key), dict[Values, Values]()
    for row in rows:
        key, amounts = row[:width], row[width:]
        sums[key] = tuple(map(add, sums[key], amounts)) if key in sums else amounts
    sql = _upsert(table, columns, _values((transaction.mark,) * len(columns), 1), True)
    # Commits that lock these rows in the same order cannot deadlock on them.
    transaction.write_many(sql, [key + amounts for key, amounts in sorted(sums.items())])


def update_by_id(transaction: Transaction, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Update rows by their ids.

    Each row holds the values of `columns`, then the id. A column that is only added to gains its value.
    """
    mark, alike = transaction.mark, defaultdict[Values, list[str]](list)
    if len(rows) > 1 and len({row[-1] for row in rows}) == len(rows):
        for row in rows:
            alike[row[:-1]].append(row[-1])
    if 0 < len(alike) * _FEW < len(rows):
        for values, ids in alike.items():
            for condition, bound in _id_conditions(mark, ids):
                transaction.write(_update(mark, table, columns, condition), (*values, *bound))
    elif len(rows) > _FEW and (document := _as_json(transaction, table, (*columns, "id"), rows)):
        transaction.write(_update_from_json(table, columns), [document, [row[-1] for row in rows]])
    else:
        transaction.write_many(_update(mark, table, columns, f"= {mark}"), rows)


def _upsert_as_values(transaction: Transaction, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Upsert many rows in SQLite.

    Its driver is far slower with a None than with a number, so empty columns are not bound.
    """
    marks = tuple("NULL" if it.count(None) == len(rows) else "?" for it in zip(*rows, strict=True))
    bound = itemgetter(*(number for number, mark in enumerate(marks) if mark == "?"))
    for part in _in_parts(rows):
        sql = _upsert(table, columns, _values(marks, len(part)), False)
        transaction.write(sql, tuple(chain.from_iterable(map(bound, part))))


def _as_json(transaction: Transaction, table: Table, columns: Columns, rows: list[Values]) -> str | None:
    """Return the rows as one JSON document for PostgreSQL.

    Return None for SQLite, and for rows that have bytes, a NUL or the same key twice.
    """
    if transaction.mark == "?" or any(isinstance(table.c[it].type, LargeBinary) for it in columns):
        return None
    key = itemgetter(*map(columns.index, table.primary_key.columns.keys()))
    if len(set(map(key, rows))) < len(rows):
        return None
    return None if "\\u0000" in (document := to_json(rows).decode()) else document


def _id_conditions(mark: str, ids: Sequence[str]) -> Iterator[tuple[str, Sequence[Any]]]:
    """Yield conditions that together match the ids, each with its values. PostgreSQL needs only one."""
    if mark == "?":
        yield from ((f"IN ({_marks(mark, len(part))})", part) for part in _in_parts(ids))
    elif ids:
        yield "= ANY(%s)", [list(ids)]


def _in_parts(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split the items into parts whose sizes are powers of two, so that few statements are prepared."""
    start = 0
    while left := len(items) - start:
        size = min(1 << left.bit_length() - 1, _ROWS_AT_ONCE)
        yield items[start : (start := start + size)]


def _names(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@lru_cache(maxsize=512)
def _select(table: Table, columns: Columns, condition: str) -> str:
    return f"SELECT {_names(columns)} FROM {table.name} WHERE id {condition}"


def _marks(mark: str, count: int) -> str:
    return ", ".join([mark] * count)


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
def _update(mark: str, table: Table, columns: Columns, condition: str) -> str:
    changes = ", ".join(_set(table, name, mark) for name in columns)
    return f"UPDATE {table.name} SET {changes} WHERE id {condition}"


@lru_cache
def _update_from_json(table: Table, columns: Columns) -> str:
    changes = ", ".join(_set(table, name, f'given."{name}"') for name in columns)
    # The planner cannot see into the document, so the list of ids is what makes it use the index.
    return (
        f"UPDATE {table.name} SET {changes} "
        f"FROM ({_from_json(table, (*columns, 'id'))}) AS given ({_names(columns)}, id) "
        f"WHERE {table.name}.id = given.id AND {table.name}.id = ANY(%s)"
    )


def _set(table: Table, name: str, value: str) -> str:
    return f'"{name}" = {table.name}."{name}" + {value}' if table.c[name].info else f'"{name}" = {value}'
