"""Writing the rows of a mission's resources."""

from collections import Counter
from collections.abc import Sequence

from pydantic_core import from_json, to_json
from sqlalchemy import bindparam, delete

from casework.ledger import bulk
from casework.ledger.books import Books
from casework.ledger.changes import files
from casework.ledger.queries.resources import stored_rows
from casework.ledger.rows import RowEdit
from casework.ledger.tables import resource_rows
from casework.model import json_text
from casework.model.errors import Conflict

_COLUMNS = tuple(resource_rows.c.keys())
_DELETE = delete(resource_rows).where(*(key == bindparam(key.name) for key in resource_rows.primary_key))


def apply(books: Books, mission_id: str, resource: str, edits: Sequence[RowEdit], by: str) -> Counter[str]:
    """Make edits of different rows, and count them by outcome."""
    stored = stored_rows(books.db, mission_id, resource, [edit.key for edit in edits])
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
                (mission_id, resource, edit.key, to_json(new).decode(), words, revision + 1, books.now, by)
            )
    if written:
        bulk.upsert(books.db, resource_rows, _COLUMNS, written)
    if deleted:
        books.db.execute(_DELETE, deleted)
    books.notice.missions.add(mission_id)
    return outcomes


def outcome_of(old: object, new: object) -> str:
    return "unchanged" if new == old else "added" if old is None else "deleted" if new is None else "changed"


def edit_one(
    books: Books,
    mission_id: str,
    resource: str,
    edit: RowEdit,
    revision: int | None,
    file_ids: Sequence[str],
    by: str,
) -> None:
    """`revision` is the one that the person saw: 0 for a new row, or None to take any."""
    _, current = stored_rows(books.db, mission_id, resource, [edit.key]).get(edit.key, (None, 0))
    if revision == 0 and current:
        raise Conflict(f"There is already a row {edit.key!r}. Open that one, or choose another key.")
    if revision not in (None, current):
        raise Conflict(
            f"The row {edit.key!r} has changed since revision {revision}, so yours was not saved. "
            "Look at it as it is now, and save again."
        )
    apply(books, mission_id, resource, [edit], by)
    files.use(books, file_ids, mission_id, mission_id)
