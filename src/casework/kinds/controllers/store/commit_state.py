"""What one commit knows of the jobs that run elsewhere."""

from dataclasses import dataclass

from sqlalchemy import select

from casework.core.ledger.identity_map import IdentityMap
from casework.core.ledger.tables import jobs
from casework.core.ledger.unit_of_work import CommitState, UnitOfWork
from casework.kinds.controllers.tables import ReportedJob, reported_jobs

CALLS_DUE = "controllers"
"""A commit has this topic if there may be a new time at which to call a controller."""


@dataclass(slots=True)
class NextCall:
    """When a job's controller is next called. The time is None for a job that is not followed."""

    id: str
    follow_at: int | None


class RemoteJobs(CommitState):
    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow
        self.reported = IdentityMap(uow.transaction, reported_jobs, ReportedJob, "reported job")
        self.next_calls = IdentityMap(uow.transaction, jobs, NextCall, "job")
        self.to_sync: set[str] = set()
        """Something has happened in these jobs that their controllers may have to hear."""

    def may_be_followed(self, job_id: str) -> bool:
        """Return False for most jobs that have no next call, and find that out without locking the ledger."""
        stored = select(jobs.c.follow_at).filter_by(id=job_id)
        return self._uow.has_locked_ledger or self._uow.db_of(job_id).scalar(stored) is not None

    def call_at(self, job_id: str, moment: int) -> None:
        """Set the time of the next call about a job, and wake the tasks that make the calls."""
        self.next_calls[job_id].follow_at = moment
        self._uow.changes.topics.add(CALLS_DUE)

    def flush(self) -> None:
        self.reported.flush()
        self.next_calls.flush()

    def forget_job(self, job_id: str) -> None:
        self.reported.forget(job_id)
        self.next_calls.forget(job_id)
