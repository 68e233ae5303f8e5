"""Note which of the console's forms have been acted on, so that sending one again does nothing."""

from sqlalchemy import BigInteger, Column, Table, Text, delete, insert, select, update

from casework.core.ledger.columns import Id, metadata
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.clock import DAY, SECOND
from casework.core.model.errors import Conflict

_LONGEST_ACTION = 600 * SECOND
"""After this long, a form that is still being acted on is taken to have been cut off by a crash."""


# The console notes each form that has been sent, so that a reload or a second click does not act again.
sent_forms = Table(
    "sent_forms",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("location", Text),  # The page that it led to. This is null while the form is being acted on.
)


def claim(uow: UnitOfWork, form_id: str) -> str | None:
    """Return the page that this form has led to before. If it is new, claim it and return None."""
    if (row := uow.db.execute(select(sent_forms).filter_by(id=form_id)).first()) is not None:
        if row.location is not None:
            return str(row.location)
        if row.at > uow.now - _LONGEST_ACTION:
            raise Conflict(
                "This form has been sent already. Look whether it took effect before you repeat it."
            )
        conclude(uow, form_id, None)
    uow.db.execute(insert(sent_forms).values(id=form_id, at=uow.now))
    return None


def conclude(uow: UnitOfWork, form_id: str, location: str | None) -> None:
    """Note the page that the form led to. With None it changed nothing, and may be sent again."""
    change = delete(sent_forms) if location is None else update(sent_forms).values(location=location)
    uow.db.execute(change.where(sent_forms.c.id == form_id))


class SentFormCleanup(JobHook):
    def delete_expired(self, uow: UnitOfWork) -> None:
        uow.db.execute(delete(sent_forms).where(sent_forms.c.at < uow.now - 30 * DAY))
