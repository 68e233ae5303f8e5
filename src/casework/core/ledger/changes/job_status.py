"""A job's status follows from its cases. It is worked out once, at the end of each commit."""

from sqlalchemy import func, select, update

from casework.core.ledger.states import JobState
from casework.core.ledger.tables import cases, jobs, questions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import DelegationFailed
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status


def update_job_statuses(uow: UnitOfWork) -> None:
    while uow.jobs_to_update:
        job = uow.jobs[uow.jobs_to_update.pop()]
        uow.changes.changed.add(job.id)
        uow.changes.missions.add(job.mission_id)
        old, new = job.status, _status(uow, job)
        if new == old:
            continue
        uow.recount_job(job, old, new)
        uow.changes.status_changed.add(job.id)
        job.status = new
        (uow.changes.busy.add if new == Status.ACTIVE else uow.changes.busy.discard)(job.id)
        if new not in OPEN:
            job.paused = False
            uow.changes.ended.append((job.id, new))
        job.started_at = job.started_at or uow.now
        job.ended_at = None if new in OPEN else uow.now
        if job.parent_step_id is not None and (old, new) != (Status.PENDING, Status.ACTIVE):
            report_to_parent(uow, job, job.parent_step_id)


def _status(uow: UnitOfWork, job: JobState) -> str:
    """Work out a job's status. It is `awaiting` only once nothing more can happen without a person."""
    root = uow.cases[ids.root_id(job.id)]
    if root.status not in (Status.ACTIVE, Status.AWAITING):
        return root.status
    if job.paused:
        return Status.AWAITING
    totals = uow.totals(job.id)
    will_begin = totals[Status.PENDING] and uow.driver_of(root) is None
    if root.holder or root.due_at is not None or will_begin or totals[Status.ACTIVE]:
        return Status.ACTIVE
    return Status.AWAITING if totals[Status.AWAITING] else root.status


def report_to_parent(uow: UnitOfWork, job: JobState, step_id: str) -> None:
    """Give the step that waits for a delegated job that job's status and outcome."""
    uow.flush()
    if job.id != latest_child(uow, step_id):
        return
    outcome = select(cases.c.result, cases.c.exact_result, cases.c.error).where(
        cases.c.id == ids.root_id(job.id)
    )
    result, exact, error = uow.db_of(job.id).execute(outcome).one()
    status = Status.FAILED if job.status == Status.CANCELLED else job.status
    if status == Status.FAILED:
        error = Failure(
            type=DelegationFailed.__name__,
            message=f"Job {job.id} of agent {job.agent!r} ended with {Failure.model_validate_json(error)}",
            lineage=[f"{DelegationFailed.__module__}:{DelegationFailed.__name__}"],
        ).to_json()
    if status == Status.COMPLETED:  # Its case completes the step, once the rules have seen the result.
        status = Status.PENDING
    at_a_rule = select(questions).where(questions.c.step_id == step_id, questions.c.closed_at.is_(None))
    waiting = uow.db_of(step_id).execute(
        update(steps)
        .where(
            steps.c.id == step_id, steps.c.status.in_((Status.ACTIVE, Status.AWAITING)), ~at_a_rule.exists()
        )
        .values(
            status=status,
            result=(result or "null") if status == Status.PENDING else None,
            exact=exact if status == Status.PENDING else None,
            error=error,
            ended_at=job.ended_at,
        )
    )
    if waiting.rowcount:
        uow.changes.ended += [(step_id, status)] * (status == Status.FAILED)
        uow.wake(uow.cases[ids.case_of(step_id)])


def latest_child(uow: UnitOfWork, step_id: str) -> str | None:
    latest = select(func.max(jobs.c.id)).where(jobs.c.parent_step_id == step_id)
    job_id: str | None = uow.db_of(step_id).scalar(latest)
    return job_id
