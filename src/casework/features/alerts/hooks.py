"""Notes what each commit has ended, and deletes what is no longer needed."""

from collections import defaultdict

from sqlalchemy import delete

from casework.core.ledger import bulk
from casework.core.ledger.hooks import CommitListener, JobHook
from casework.core.ledger.states import CaseState
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.clock import DAY, SECOND
from casework.core.model.status import Status
from casework.features.alerts.tables import alerts, ending_id, endings

ENDINGS = "endings"
"""A commit has this topic if a job has ended in it or a case has failed."""
RATE_WINDOW = 3_600 * SECOND
_DAYS_KEPT = 30


class AlertHooks(CommitListener, JobHook):
    def before_commit(self, uow: UnitOfWork) -> None:
        by_job = defaultdict[str, list[CaseState]](list)
        for case in uow.cases.loaded():
            if case.ended_at == uow.now and case.status in (Status.COMPLETED, Status.FAILED):
                by_job[case.job_id].append(case)
        for job_id, ended in by_job.items():
            job, cases = uow.jobs[job_id], [it for it in ended if it.batch_id is not None]
            # The job's own status is worked out after this, so it still is the old one.
            job_status = next(
                (it.status for it in ended if it.batch_id is None and it.status != job.status), None
            )
            failed = [it.id for it in cases if it.status == Status.FAILED]
            row = {
                "id": ending_id(uow.now, uow.changes.id + job_id),
                "job_id": job_id,
                "mission_id": job.mission_id,
                "agent": job.agent,
                "at": uow.now,
                "job_status": job_status,
                "completed": len(cases) - len(failed),
                "failed": len(failed),
                "failed_case_ids": " ".join(failed),
                "untold": bool(job_status or failed),
            }
            bulk.insert(uow.transaction, endings, row)
            if row["untold"]:
                uow.changes.topics.add(ENDINGS)

    def delete_expired(self, uow: UnitOfWork) -> None:
        is_old = endings.c.id < ending_id(uow.now - RATE_WINDOW)
        uow.db.execute(delete(endings).where(is_old, ~endings.c.untold))
        uow.db.execute(delete(alerts).where(alerts.c.resolved_at < uow.now - _DAYS_KEPT * DAY))
