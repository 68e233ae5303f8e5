"""Tells people again when open questions fall to them, and deletes old messages."""

from contextlib import AbstractContextManager

from sqlalchemy import delete

from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.clock import DAY
from casework.features.notifications.store import notifying_new_recipients
from casework.features.notifications.tables import messages
from casework.features.people.store import AccessListener

_DAYS_KEPT = 30


class NotificationHooks(AccessListener, JobHook):
    def around_change(self, uow: UnitOfWork) -> AbstractContextManager[None]:
        return notifying_new_recipients(uow)

    def delete_expired(self, uow: UnitOfWork) -> None:
        is_old = messages.c.created_at < uow.now - _DAYS_KEPT * DAY
        uow.db.execute(delete(messages).where(is_old, messages.c.due_at.is_(None)))
