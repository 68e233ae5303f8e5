"""Deletes the sessions, tokens and invitations that have run out."""

from sqlalchemy import delete

from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.people.tables import credentials


class CredentialCleanup(JobHook):
    def delete_expired(self, uow: UnitOfWork) -> None:
        uow.db.execute(delete(credentials).where(credentials.c.expires_at < uow.now))
