"""Queues the cases that each commit has touched, and deletes a job's entries with the job."""

from casework.core.ledger.hooks import CommitListener, JobHook
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.features.search import store


class SearchHooks(CommitListener, JobHook):
    def before_commit(self, uow: UnitOfWork) -> None:
        # A case that is in a pass has news only when one of its steps ends.
        touched = {it.id for it in uow.cases.loaded() if it.holder is None}
        touched.update(ids.case_of(it) for it, _ in uow.changes.ended)
        touched.update(uow.cases_written_in_bulk, map(ids.root_id, uow.jobs.changed()))
        store.enqueue(uow, touched)

    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        store.forget_job(uow, job_id)
