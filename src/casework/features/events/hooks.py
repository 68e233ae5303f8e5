"""Deletes a job's events together with the job."""

from sqlalchemy import delete

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.events.tables import events, waits


class EventCleanup(JobHook):
    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        uow.db.execute(delete(waits).where(within(waits.c.step_id, job_id)))
        uow.db.execute(delete(events).where(within(events.c.id, job_id)))
