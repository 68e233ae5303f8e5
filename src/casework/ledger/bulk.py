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
    db.exec_driver_sql(_upsert(_mark(db), table, columns), rows)


def update_by_id(db: Connection, table: Table, columns: Columns, rows: list[Values]) -> None:
    """Each row holds the new values of `columns`, then the id."""
    db.exec_driver_sql(_update(_mark(db), table, columns), rows)


def _mark(db: Connection) -> str:
    return "?" if db.dialect.name == "sqlite" else "%s"


def _names(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@lru_cache(maxsize=2048)
def _select(mark: str, table: Table, columns: Columns, count: int) -> str:
    return f"SELECT {_names(columns)} FROM {table.name} WHERE id IN ({', '.join([mark] * count)})"


@lru_cache
def _upsert(mark: str, table: Table, columns: Columns) -> str:
    key = table.primary_key.columns.keys()
    changes = ", ".join(f'"{column}" = excluded."{column}"' for column in columns if column not in key)
    return (
        f"INSERT INTO {table.name} ({_names(columns)}) VALUES ({', '.join([mark] * len(columns))}) "
        f"ON CONFLICT ({_names(key)}) DO UPDATE SET {changes}"
    )


@lru_cache(maxsize=512)
def _update(mark: str, table: Table, columns: Columns) -> str:
    changes = ", ".join(f'"{column}" = {mark}' for column in columns)
    return f"UPDATE {table.name} SET {changes} WHERE id = {mark}"
