"""Releases the locks of cases that have ended, and has a reopened case take its locks again."""

from casework.core.ledger.hooks import CommitListener, JobHook
from casework.core.ledger.states import CaseState
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.features.locks import store


class LockHooks(CommitListener, JobHook):
    def before_commit(self, uow: UnitOfWork) -> None:
        with_ended_cases = {job_id for job_id, _ in uow.batches_with_ended_cases}
        for job in uow.jobs.several(sorted(with_ended_cases)):
            if store.WATCHER in job.watched_by:
                store.release_for_ended_cases(uow, job.id)

    def case_reopened(self, uow: UnitOfWork, case: CaseState) -> None:
        if store.WATCHER in uow.jobs[case.job_id].watched_by:
            store.take_again(uow, case.id)
