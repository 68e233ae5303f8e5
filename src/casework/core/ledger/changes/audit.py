"""The audit log. An entry is committed together with the change that it tells of."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from casework.core.ledger import bulk
from casework.core.ledger.tables import audit
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text

T = TypeVar("T")


class AuditEntry(NamedTuple):
    actor: str
    action: str
    subject: str
    mission_id: str | None
    detail: Mapping[str, Any]
    """This holds settings, ids and counts. It holds no key, title or other business data, since it is kept
    for good.
    """


def record(uow: UnitOfWork, audit_entry: AuditEntry) -> None:
    entry = {"id": ids.new_id(), "at": uow.now, "detail": json_text.dump(audit_entry.detail)}
    bulk.insert(uow.transaction, audit, audit_entry._asdict() | entry)
    if audit_entry.mission_id is not None:
        uow.changes.missions.add(audit_entry.mission_id)


def audited(uow: UnitOfWork, audit_entry: AuditEntry, change: Callable[..., T], args: tuple[Any, ...]) -> T:
    result = change(uow, *args)
    record(uow, audit_entry)
    return result


def with_old_values(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    """Return the detail of an edit: the new values, and under `was` the old ones of those that changed."""
    was = {name: old[name] for name in new if name in old and old[name] != new[name]}
    return {**new, "was": was} if was else dict(new)
