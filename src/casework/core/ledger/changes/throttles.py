"""Share the limits of an outside service among all runners.

These changes lock only the service's own row, so they hold up no other work.
"""

from sqlalchemy import Connection, delete, func, insert, select, text, update

from casework.core.ledger.queries.common import without_snapshot
from casework.core.ledger.tables import throttle_slots, throttles
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.clock import SECOND

SLOT_FREED = "throttles"
"""A commit has this topic if it has freed a slot."""
SLOT_SECONDS = 30
"""A slot is freed after this long, unless its runner renews it."""

_LOCK = text(
    "INSERT INTO throttles VALUES (:name, 0) ON CONFLICT (name) DO UPDATE SET free_at = throttles.free_at "
    "RETURNING free_at"
)


@without_snapshot
def free_at(db: Connection, name: str) -> int:
    return db.scalar(select(throttles.c.free_at).filter_by(name=name)) or 0


def take_turn(uow: UnitOfWork, name: str, length: int, slot_id: str, slots: int | None) -> int | None:
    """Return when a request may be sent, and keep the next one `length` microseconds behind it.

    If the service has a number of `slots`, this takes one, or returns None because none is free.
    """
    db = uow.transaction.connection()
    at: int = max(db.scalar(_LOCK, {"name": name}), uow.now)
    if slots is not None:
        db.execute(delete(throttle_slots).filter_by(name=name).where(throttle_slots.c.expires_at < uow.now))
        if (db.scalar(select(func.count()).where(throttle_slots.c.name == name)) or 0) >= slots:
            return None
        db.execute(insert(throttle_slots).values(id=slot_id, name=name, expires_at=_expiry(uow)))
    db.execute(update(throttles).filter_by(name=name).values(free_at=at + length))
    return at


def renew_slot(uow: UnitOfWork, slot_id: str) -> None:
    renewal = update(throttle_slots).filter_by(id=slot_id).values(expires_at=_expiry(uow))
    uow.transaction.connection().execute(renewal)


def free_slot(uow: UnitOfWork, slot_id: str) -> None:
    uow.transaction.connection().execute(delete(throttle_slots).filter_by(id=slot_id))
    uow.changes.topics.add(SLOT_FREED)


def postpone(uow: UnitOfWork, name: str, by: int, at_least_until: int) -> None:
    """Move the time of the next request by some microseconds, which may be fewer than zero."""
    db = uow.transaction.connection()
    at = max(db.scalar(_LOCK, {"name": name}) + by, at_least_until)
    db.execute(update(throttles).filter_by(name=name).values(free_at=at))


def _expiry(uow: UnitOfWork) -> int:
    return uow.now + SLOT_SECONDS * SECOND
