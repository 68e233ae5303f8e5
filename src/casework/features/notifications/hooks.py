"""Tells people again when open questions fall to them, and deletes old messages."""

from contextlib import AbstractContextManager

from sqlalchemy import delete

from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import Books
from casework.core.model.clock import DAY
from casework.features.notifications.store import telling_successors
from casework.features.notifications.tables import messages
from casework.features.people.store import AccessListener

_DAYS_KEPT = 30


class NotificationHooks(AccessListener, JobHook):
    def around_change(self, books: Books) -> AbstractContextManager[None]:
        return telling_successors(books)

    def delete_expired(self, books: Books) -> None:
        is_old = messages.c.created_at < books.now - _DAYS_KEPT * DAY
        books.db.execute(delete(messages).where(is_old, messages.c.due_at.is_(None)))
