"""Page and search lists, and turn columns into the fields of records."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Text,
    and_,
    func,
    literal,
    or_,
    select,
    true,
    tuple_,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from casework.core.model import limits
from casework.core.model.clock import to_datetime
from casework.core.model.errors import NotFound
from casework.core.model.failure import Failure
from casework.core.model.money import to_dollars
from casework.core.model.records import Counts, Page, Record
from casework.core.model.status import Status

T = TypeVar("T")
Q = TypeVar("Q", bound=Callable[..., Any])
R = TypeVar("R", bound=Record)
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


Missions = frozenset[str] | None
"""These are the ids of the missions to look in. None is all of them."""


_WITHOUT_SNAPSHOT: set[Callable[..., Any]] = set()
_ESCAPED = r"/\g<0>"
_LETTERS = 20
"""A search folds the case of this many letters beyond ASCII, since SQLite nests no more calls than that."""


class PageRequest(NamedTuple):
    """The part of a list that is asked for."""

    after: str | None = None
    limit: int = 100


FULL_PAGE = PageRequest(limit=limits.PAGE_ITEMS)


def page(
    db: Connection,
    query: AnySelect,
    key: ColumnElement[str],
    paging: PageRequest,
    build: Callable[[AnyRow], T],
    *,
    by: ColumnElement[Any] | None = None,
    descending: bool = False,
) -> Page[T]:
    """Return one page of a query, ordered by `by`, which must never be null, and then by `key`."""
    order = [key] if by is None else [by, key]
    if paging.after is not None:
        edge: ColumnElement[Any] = key
        mark: ColumnElement[Any] = literal(paging.after, key.type)
        if by is not None:
            at = db.execute(select(by).where(key == paging.after)).first()
            edge, mark = tuple_(by, key), tuple_(literal(found(at, "item", paging.after)[0], by.type), mark)
        query = query.where(edge < mark if descending else edge > mark)
    query = query.order_by(*(column.desc() if descending else column for column in order))
    rows = db.execute(query.limit(paging.limit + 1)).all()
    more = rows[paging.limit - 1]._mapping[key] if len(rows) > paging.limit else None
    return Page(items=[build(row) for row in rows[: paging.limit]], next=more)


def matching(query: AnySelect, wanted: Mapping[Any, object]) -> AnySelect:
    """Filter by each column whose wanted value is not None."""
    return query.where(*(column == value for column, value in wanted.items() if value is not None))


def among(column: ColumnElement[str], missions: Missions) -> ColumnElement[bool]:
    return true() if missions is None else column.in_(missions)


class _Lowered(FunctionElement[str]):
    """A text in lower case for LIKE.

    In SQLite this does nothing, since its LIKE ignores the case of ASCII by itself.
    """

    inherit_cache, type = True, Text()


@compiles(_Lowered)
def _lowered_sql(element: _Lowered, compiler: SQLCompiler, **options: Any) -> str:
    text = compiler.process(element.clauses, **options)
    return text if compiler.dialect.name == "sqlite" else f"lower({text})"


class ErrorMessage(FunctionElement[str]):
    """This is the message of a stored `Failure`, without its traceback."""

    inherit_cache, type = True, Text()


@compiles(ErrorMessage)
def _error_message_sql(element: ErrorMessage, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"json_extract({column}, '$.message')"
    # PostgreSQL's JSON functions refuse a whole document if any text in it has an escaped NUL.
    return rf"""substring({column} from '"message":"((?:[^"\\]|\\.)*)"')"""


def mentions(columns: Sequence[ColumnElement[str]], search: str) -> ColumnElement[bool]:
    """Return the condition that each word of `search` is in one of the columns, in any letter case."""
    # `lower` knows only ASCII in SQLite, and in PostgreSQL whatever the locale does.
    pairs = [(it.upper(), it) for it in set(search.lower()) if not it.isascii() and len(it.upper()) == 1]
    lowered: list[ColumnElement[str]] = [_Lowered(column) for column in columns]
    for upper, lower in pairs[:_LETTERS]:
        lowered = [func.replace(text, upper, lower, type_=Text) for text in lowered]
    patterns = (f"%{re.sub('[/%_]', _ESCAPED, word)}%" for word in search.lower().split())
    return and_(true(), *(or_(*(text.like(it, escape="/") for text in lowered)) for it in patterns))


def in_parts(values: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split the values into parts that are small enough for one `IN`."""
    return (values[start : start + 2_000] for start in range(0, len(values), 2_000))


def found(row: T | None, noun: str, row_id: str) -> T:
    if row is None:
        raise NotFound(f"There is no {noun} {row_id!r}. Check the id.")
    return row


def value(stored: str | None) -> Any:
    return None if stored is None else json.loads(stored)


def moment(micros: int | None) -> datetime | None:
    return None if micros is None else to_datetime(micros)


def as_record(cls: type[R], row: AnyRow, **more: Any) -> R:
    """Return a record with the row's columns as its fields, and its times as datetimes."""
    columns = row._asdict()
    times = {name: moment(at) for name, at in columns.items() if name.rpartition("_")[2] == "at"}
    return cls.model_validate(columns | times | more)


def all_statuses(counts: Mapping[str, int]) -> Counts:
    return {status: counts.get(status, 0) for status in Status}


def cost_of(row: AnyRow) -> dict[str, Any]:
    """Return the cost fields of a record. A cost that is wholly unknown is None, and never zero."""
    return {"cost": to_dollars(row.cost) if row.cost or not row.unpriced else None, "unpriced": row.unpriced}


def progress(row: AnyRow) -> dict[str, Any]:
    """Return the fields of `Progress`."""
    failure = None if row.error is None else Failure.model_validate_json(row.error)
    return {
        "id": row.id,
        "title": row.title,
        "status": row.status,
        **cost_of(row),
        "result": value(row.result),
        "error": failure and str(failure),
        "traceback": failure and failure.traceback,
        "started_at": moment(row.started_at),
        "ended_at": moment(row.ended_at),
    }


def without_snapshot(query: Q) -> Q:
    """Mark a query whose statements need not all see the same moment, such as one that has only one.

    It runs outside a transaction, which saves two round trips.
    """
    _WITHOUT_SNAPSHOT.add(query)
    return query


def needs_no_snapshot(query: Callable[..., Any]) -> bool:
    return query in _WITHOUT_SNAPSHOT
