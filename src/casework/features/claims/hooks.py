"""Deletes a job's lost and released claims. Those that are held outlive it, or a duplicate could pass."""

from sqlalchemy import delete

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.claims.tables import claims


class ClaimCleanup(JobHook):
    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        uow.db.execute(delete(claims).where(within(claims.c.step_id, job_id), ~claims.c.is_held))
