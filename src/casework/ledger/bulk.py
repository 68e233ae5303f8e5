"""Statements on the path of every step: written once, and sent with all of a commit's rows together.

Building or binding a SQLAlchemy statement for each step would cost more than the step itself.
Only table and column names from `tables.py` are ever put into this SQL.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Table

Columns = tuple[str, ...]
Values = tuple[Any, ...]

_IDS_PER_SELECT = 500


def select_by_id(db: Connection, table: Table, columns: Columns, ids: Sequence[str]) -> list[Values]:
    found: list[Values] = []
    for start in range(0, len(ids), _IDS_PER_SELECT):
        part = tuple(ids[start : start + _IDS_PER_SELECT])
        found += map(tuple, db.exec_driver_sql(_select(_mark(db), table, columns, len(part)), part).all())
    return found


def upsert(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """A row that is already there keeps the columns that are only added to."""
    db.exec_driver_sql(_upsert(_mark(db), table, columns, False), rows)


def add_up(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Insert rows, or add their values to those of the rows with their keys."""
    db.exec_driver_sql(_upsert(_mark(db), table, columns, True), rows)


def update_by_id(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Each row holds the values of `columns`, then the id. A column that is only added to gains its value."""
    db.exec_driver_sql(_update(_mark(db), table, columns), rows)


def _mark(db: Connection) -> str:
    return "?" if db.dialect.name == "sqlite" else "%s"


def _names(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@lru_cache(maxsize=2048)
def _select(mark: str, table: Table, columns: Columns, count: int) -> str:
    return f"SELECT {_names(columns)} FROM {table.name} WHERE id IN ({', '.join([mark] * count)})"


@lru_cache
def _upsert(mark: str, table: Table, columns: Columns, adding: bool) -> str:
    key = table.primary_key.columns.keys()
    changed = [name for name in columns if name not in key and (adding or not table.c[name].info)]
    changes = ", ".join(_set(table, name, f'excluded."{name}"') for name in changed)
    return (
        f"INSERT INTO {table.name} ({_names(columns)}) VALUES ({', '.join([mark] * len(columns))}) "
        f"ON CONFLICT ({_names(key)}) DO UPDATE SET {changes}"
    )


@lru_cache(maxsize=512)
def _update(mark: str, table: Table, columns: Columns) -> str:
    changes = ", ".join(_set(table, name, mark) for name in columns)
    return f"UPDATE {table.name} SET {changes} WHERE id = {mark}"


def _set(table: Table, name: str, value: str) -> str:
    return f'"{name}" = {table.name}."{name}" + {value}' if table.c[name].info else f'"{name}" = {value}'
