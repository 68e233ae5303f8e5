"""Reading the rows of a mission's resources."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from casework.ledger.queries.common import AnyRow, AnySelect, Window, as_record, found, in_parts, page, value
from casework.ledger.tables import resource_rows as rows
from casework.model.records import Page, RowRecord


def one(db: Connection, mission_id: str, resource: str, key: str) -> RowRecord:
    row = db.execute(_of(select(rows), mission_id, resource).where(rows.c.key == key)).first()
    return _record(found(row, f"row of {resource} with the key", key))


def many(db: Connection, mission_id: str, resource: str, search: str, window: Window) -> Page[RowRecord]:
    return page(db, _of(select(rows), mission_id, resource, search), rows.c.key, window, _record)


def size(db: Connection, mission_id: str, resource: str, search: str = "") -> int:
    number: int = db.execute(_of(select(func.count()), mission_id, resource, search)).scalar_one()
    return number


def everything(db: Connection, mission_id: str, resource: str, search: str = "") -> dict[str, str]:
    """Each row's JSON by its key, in the keys' order."""
    query = _of(select(rows.c.key, rows.c.data), mission_id, resource, search)
    return dict(db.execute(query.order_by(rows.c.key)).all())


def stored_rows(
    db: Connection, mission_id: str, resource: str, keys: Sequence[str]
) -> dict[str, tuple[str, int]]:
    """The JSON and the revision of each of these rows that exists."""
    query = _of(select(rows.c.key, rows.c.data, rows.c.revision), mission_id, resource)
    return {
        key: (data, revision)
        for part in in_parts(keys)
        for key, data, revision in db.execute(query.where(rows.c.key.in_(part)))
    }


def _of(query: AnySelect, mission_id: str, resource: str, search: str = "") -> AnySelect:
    words = (rows.c.words.contains(word, autoescape=True) for word in search.lower().split())
    return query.where(rows.c.mission_id == mission_id, rows.c.resource == resource, *words)


def _record(row: AnyRow) -> RowRecord:
    return as_record(RowRecord, row, values=value(row.data))
