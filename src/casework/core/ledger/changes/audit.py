"""The audit log. An entry is committed together with the change that it tells of."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import insert

from casework.core.ledger.tables import audit
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids, json_text

T = TypeVar("T")

_INSERT = insert(audit)


class Deed(NamedTuple):
    actor: str
    action: str
    subject: str
    mission_id: str | None
    detail: Mapping[str, Any]
    """Names, keys and counts, but no input or answer: the log outlives a deleted job."""


def record(books: Books, deed: Deed) -> None:
    entry = {"id": ids.new_id(), "at": books.now, "detail": json_text.dump(deed.detail)}
    books.db.execute(_INSERT, deed._asdict() | entry)
    if deed.mission_id is not None:
        books.notice.missions.add(deed.mission_id)


def audited(books: Books, deed: Deed, change: Callable[..., T], args: tuple[Any, ...]) -> T:
    result = change(books, *args)
    record(books, deed)
    return result


def with_old_values(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    """Return the detail of an edit: the new values, and under `was` the old ones of those that changed."""
    was = {name: old[name] for name in new if name in old and old[name] != new[name]}
    return {**new, "was": was} if was else dict(new)
