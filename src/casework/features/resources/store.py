"""Read and write the rows of a mission's resources."""

from collections import Counter
from collections.abc import Sequence

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, bindparam, delete, func, select

from casework.core.ledger import bulk
from casework.core.ledger.changes import files
from casework.core.ledger.queries.common import (
    AnyRow,
    AnySelect,
    PageRequest,
    as_record,
    found,
    in_parts,
    page,
    value,
)
from casework.core.ledger.rows import RowEdit
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import json_text
from casework.core.model.errors import Conflict
from casework.core.model.records import Page, RowRecord
from casework.features.resources.tables import resource_rows
from casework.features.resources.tables import resource_rows as rows

_COLUMNS = tuple(resource_rows.c.keys())
_DELETE = delete(resource_rows).where(*(key == bindparam(key.name) for key in resource_rows.primary_key))


def one(db: Connection, mission_id: str, resource: str, key: str) -> RowRecord:
    row = db.execute(_of(select(rows), mission_id, resource).where(rows.c.key == key)).first()
    return _record(found(row, f"row of {resource} with the key", key))


def many(db: Connection, mission_id: str, resource: str, search: str, paging: PageRequest) -> Page[RowRecord]:
    return page(db, _of(select(rows), mission_id, resource, search), rows.c.key, paging, _record)


def size(db: Connection, mission_id: str, resource: str, search: str = "") -> int:
    number: int = db.execute(_of(select(func.count()), mission_id, resource, search)).scalar_one()
    return number


def everything(db: Connection, mission_id: str, resource: str, search: str = "") -> dict[str, str]:
    """Return each row's JSON by its key, in the keys' order."""
    query = _of(select(rows.c.key, rows.c.data), mission_id, resource, search)
    return dict(db.execute(query.order_by(rows.c.key)).all())


def stored_rows(
    db: Connection, mission_id: str, resource: str, keys: Sequence[str]
) -> dict[str, tuple[str, int]]:
    """Return the JSON and the revision of each of these rows that exists."""
    query = _of(select(rows.c.key, rows.c.data, rows.c.revision), mission_id, resource)
    return {
        key: (data, revision)
        for part in in_parts(keys)
        for key, data, revision in db.execute(query.where(rows.c.key.in_(part)))
    }


def apply(uow: UnitOfWork, mission_id: str, resource: str, edits: Sequence[RowEdit], by: str) -> Counter[str]:
    """Make edits of different rows, and count them by outcome."""
    stored = stored_rows(uow.db, mission_id, resource, [edit.key for edit in edits])
    outcomes: Counter[str] = Counter()
    written, deleted = [], []
    for edit in edits:
        data, revision = stored.get(edit.key, (None, 0))
        old = None if data is None else from_json(data)
        new = edit.applied_to(old)
        outcomes[outcome_of(old, new)] += 1
        if new is None:
            deleted.append({"mission_id": mission_id, "resource": resource, "key": edit.key})
        elif new != old:
            words = " ".join(json_text.leaves(new)).lower().replace("\0", "")
            written.append(
                (mission_id, resource, edit.key, to_json(new).decode(), words, revision + 1, uow.now, by)
            )
    if written:
        bulk.upsert(uow.transaction, resource_rows, _COLUMNS, written)
    if deleted:
        uow.db.execute(_DELETE, deleted)
    uow.changes.missions.add(mission_id)
    return outcomes


def outcome_of(old: object, new: object) -> str:
    return "unchanged" if new == old else "added" if old is None else "deleted" if new is None else "changed"


def edit_one(
    uow: UnitOfWork,
    mission_id: str,
    resource: str,
    edit: RowEdit,
    revision: int | None,
    file_ids: Sequence[str],
    by: str,
) -> None:
    """Change one row for a person.

    `revision` is the one that the person saw: 0 for a new row, or None to take any.
    """
    _, current = stored_rows(uow.db, mission_id, resource, [edit.key]).get(edit.key, (None, 0))
    if revision == 0 and current:
        raise Conflict(f"There is already a row {edit.key!r}. Open that one, or choose another key.")
    if revision not in (None, current):
        raise Conflict(
            f"The row {edit.key!r} has changed since revision {revision}, so yours was not saved. "
            "Look at it as it is now, and save again."
        )
    apply(uow, mission_id, resource, [edit], by)
    files.use(uow, file_ids, mission_id, mission_id)


def _of(query: AnySelect, mission_id: str, resource: str, search: str = "") -> AnySelect:
    words = (rows.c.words.contains(word, autoescape=True) for word in search.lower().split())
    return query.where(rows.c.mission_id == mission_id, rows.c.resource == resource, *words)


def _record(row: AnyRow) -> RowRecord:
    return as_record(RowRecord, row, values=value(row.data))
