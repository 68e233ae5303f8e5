"""Deletes a job's events together with the job."""

from sqlalchemy import delete

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import Books
from casework.features.events.tables import events, waits


class EventCleanup(JobHook):
    def delete_job(self, books: Books, job_id: str) -> None:
        books.db.execute(delete(waits).where(within(waits.c.step_id, job_id)))
        books.db.execute(delete(events).where(within(events.c.id, job_id)))
