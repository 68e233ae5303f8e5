"""Keeps the jobs that have pinned cases."""

from casework.core.ledger.hooks import JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Conflict
from casework.features.case_sets import store


class KeepPinnedCases(JobHook):
    def check_delete(self, uow: UnitOfWork, job_id: str) -> None:
        if name := store.set_that_keeps(uow.db, job_id):
            raise Conflict(
                f"Cases of job {job_id} are pinned in the set {name!r}. Unpin it under Quality first."
            )
