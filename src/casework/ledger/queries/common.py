"""What the queries for people share: paging, and turning columns into a record's fields."""

import json
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select

from casework.model.clock import to_datetime
from casework.model.errors import NotFound
from casework.model.failure import Failure
from casework.model.money import to_dollars
from casework.model.records import Counts, Page
from casework.model.status import Status

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


class Window(NamedTuple):
    """Which part of a list to give."""

    after: str | None = None
    limit: int = 100


def page(
    db: Connection,
    query: AnySelect,
    key: ColumnElement[str],
    window: Window,
    build: Callable[[AnyRow], T],
    *,
    newest_first: bool = False,
) -> Page[T]:
    if window.after is not None:
        query = query.where(key < window.after if newest_first else key > window.after)
    rows = db.execute(query.order_by(key.desc() if newest_first else key).limit(window.limit + 1)).all()
    more = rows[window.limit - 1]._mapping[key] if len(rows) > window.limit else None
    return Page(items=[build(row) for row in rows[: window.limit]], next=more)


def matching(query: AnySelect, wanted: Mapping[ColumnElement[Any], object]) -> AnySelect:
    """Filter by each column whose wanted value is not None."""
    return query.where(*(column == value for column, value in wanted.items() if value is not None))


def found(row: T | None, noun: str, row_id: str) -> T:
    if row is None:
        raise NotFound(f"There is no {noun} {row_id!r}. Check the id.")
    return row


def value(stored: str | None) -> Any:
    return None if stored is None else json.loads(stored)


def moment(micros: int | None) -> datetime | None:
    return None if micros is None else to_datetime(micros)


def all_statuses(counts: Mapping[str, int]) -> Counts:
    return {status: counts.get(status, 0) for status in Status}


def progress(row: AnyRow) -> dict[str, Any]:
    """The fields of `Progress`."""
    failure = None if row.error is None else Failure.model_validate_json(row.error)
    return {
        "id": row.id,
        "title": row.title,
        "status": row.status,
        "cost": to_dollars(row.cost),
        "result": value(row.result),
        "error": failure and str(failure),
        "traceback": failure and failure.traceback,
        "started_at": moment(row.started_at),
        "ended_at": moment(row.ended_at),
    }
