"""Reading the outbox."""

from functools import partial

from sqlalchemy import Connection, func, select

from casework.ledger.queries.common import Window, as_record, page
from casework.ledger.tables import messages
from casework.model.records import NotificationRecord, Page


def many(db: Connection, window: Window) -> Page[NotificationRecord]:
    return page(
        db, select(messages), messages.c.id, window, partial(as_record, NotificationRecord), descending=True
    )


def next_due(db: Connection) -> int | None:
    due_at: int | None = db.scalar(select(func.min(messages.c.due_at)).where(messages.c.due_at.is_not(None)))
    return due_at
