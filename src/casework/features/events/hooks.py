"""Deletes a job's events together with the job."""

from sqlalchemy import delete

from casework.core.ledger.hooks import JobHook
from casework.ledger.books import Books
from casework.ledger.tables import events, waits, within


class EventCleanup(JobHook):
    def delete_job(self, books: Books, job_id: str) -> None:
        books.db.execute(delete(waits).where(within(waits.c.step_id, job_id)))
        books.db.execute(delete(events).where(within(events.c.id, job_id)))
