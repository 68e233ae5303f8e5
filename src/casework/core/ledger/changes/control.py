"""Stop, pause and retry a job or some of its cases."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, select

from casework.core.ledger import bulk
from casework.core.ledger.changes import calls
from casework.core.ledger.changes.cancelling import CANCELLED_BY_OTHER_FAILURE, cancel_cases, cancel_job
from casework.core.ledger.columns import span, within
from casework.core.ledger.hooks import GateHook, JobHook
from casework.core.ledger.queries.jobs import with_delegated_jobs
from casework.core.ledger.states import CaseState, JobState
from casework.core.ledger.tables import batches, cases, jobs, outputs, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.core.model.undo import RETIRED, UNDOING, StepUndo


def stop(uow: UnitOfWork, job_id: str, by: str, noun: str = "job") -> None:
    """Cancel a job and all that is open in it, which in a stopped job is the cases that were retried."""
    status = uow.cases[ids.root_id(job_id)].status
    if status not in (*OPEN, Status.CANCELLED):
        raise Conflict(f"Job {job_id} has already ended as {status}, so there is nothing to stop.")
    cancel_job(uow, job_id, Failure(type="Stopped", message=f"{by} stopped the {noun}."))


def resume_stopped(uow: UnitOfWork, job_id: str) -> None:
    """Take a stop back. The job's function and the cases that the stop cancelled go on."""
    job, root = uow.jobs[job_id], uow.cases[ids.root_id(job_id)]
    if root.status != Status.CANCELLED:
        raise Conflict(f"Job {job_id} is not stopped: it is {job.status}.")
    if job.parent_step_id is not None:
        raise Conflict(f"Job {job_id} is part of job {ids.job_of(job.parent_step_id)}. Retry its case there.")
    uow.flush()
    is_private = uow.db.scalar(select(jobs.c.owner).filter_by(id=job_id)) is not None
    if root.started_at is None or is_private or uow.driver_of(root):
        raise Conflict("This job had not begun, is a chat or runs elsewhere. Run it again as a new job.")
    error = uow.db.scalar(select(cases.c.error).filter_by(id=root.id))
    stopped = select(cases.c.id).where(within(cases.c.id, job_id), cases.c.error == error)
    found = _not_being_undone(uow, uow.db.scalars(stopped).all())
    _reset_failures_after_undone_steps(uow, job_id, {case.id for case in found})
    for case in found:
        _reopen(uow, case.id)
    uow.wake(root)
    uow.changes.woken.add(job_id)


def stop_cases(uow: UnitOfWork, job_id: str, case_ids: Sequence[str], by: str) -> int:
    error = Failure(type="Stopped", message=f"{by} stopped the case.").to_json()
    chosen = cases.c.id.in_(case_ids) & cases.c.batch_id.is_not(None)
    if not (stopped := cancel_cases(uow, job_id, error, chosen)):
        raise Conflict("None of these cases is open and not yet stopped, so there is nothing to stop.")
    uow.wake(uow.cases[ids.root_id(job_id)])
    return stopped


def pause(uow: UnitOfWork, job_id: str, paused: bool) -> None:
    """Pause or resume a job. While a job is paused, no pass begins in it or in the jobs that it delegated."""
    job = uow.jobs[job_id]
    if job.status not in OPEN or job.draft:
        raise Conflict(f"Job {job_id} is not running, so it cannot be {'paused' if paused else 'resumed'}.")
    for member in with_delegated_jobs(uow.db, job_id):
        uow.jobs[member].paused = paused
        uow.jobs_to_update.add(member)
        (uow.changes.interrupted if paused else uow.changes.woken).add(member)


def retry(
    uow: UnitOfWork, job_id: str, case_ids: Sequence[str] | None = None, cause: str | None = None
) -> int:
    """Run failed cases again from their failed steps, and then the job's function. Return how many.

    Cases that are named may also be stopped ones. A stopped job stays stopped, and its function does not run.
    """
    uow.flush()
    for hook in uow.extensions.all(JobHook):
        hook.check_retry(uow, job_id)
    again: ColumnElement[bool]
    if case_ids is not None:
        named = cases.c.id.in_(case_ids) & cases.c.batch_id.is_not(None)
        again = named & cases.c.status.in_((Status.FAILED, Status.CANCELLED))
    elif cause is not None:
        again = cases.c.cause == cause
    else:
        again = (cases.c.status == Status.FAILED) | (cases.c.error == CANCELLED_BY_OTHER_FAILURE)
    columns = select(cases.c.id, cases.c.batch_id, cases.c.error)
    found = uow.db.execute(columns.where(within(cases.c.id, job_id), again, cases.c.erased.is_(None))).all()
    if not found:
        raise Conflict(f"Nothing of that in job {job_id} has failed, so there is nothing to retry.")
    if any(map(uow.driver_of, _not_being_undone(uow, [row.id for row in found]))):
        raise Conflict("This work runs elsewhere, so only its agent can retry it. Run the job again.")
    _reset_failures_after_undone_steps(uow, job_id, {row.id for row in found})
    for row in found:
        _reopen(uow, row.id)
    _reset_steps(uow, [step for row in found for step in Failure.model_validate_json(row.error).steps])
    work = [row for row in found if row.batch_id != ids.actions_id(job_id)]
    if any(row.batch_id for row in work):
        _begin_round(uow, uow.jobs[job_id])
    if work and uow.cases[ids.root_id(job_id)].status != Status.CANCELLED:
        _reopen(uow, ids.root_id(job_id))
        uow.wake(uow.cases[ids.root_id(job_id)])
    uow.changes.woken.add(job_id)
    return len(found)


def retry_in_mission(uow: UnitOfWork, mission_id: str, cause: str) -> int:
    uow.flush()
    failed = select(cases.c.job_id).where(cases.c.cause == cause)
    candidates = select(jobs.c.id).where(
        jobs.c.mission_id == mission_id, jobs.c.id.in_(failed), jobs.c.status != Status.CANCELLED
    )
    job_ids = [
        job_id
        for job_id in uow.db.scalars(candidates).all()
        if all(hook.allows_bulk_retry(uow, job_id) for hook in uow.extensions.all(JobHook))
    ]
    if not (number := sum(retry(uow, job_id, cause=cause) for job_id in job_ids)):
        raise Conflict(
            "No case has failed for that cause, other than in jobs that are stopped or run elsewhere. "
            "Retry the cases of a stopped job on its own page."
        )
    return number


def run_again(uow: UnitOfWork, case: CaseState) -> None:
    """Give a case that is being redone a pass, and have the job's function take its new result."""
    _forget_outcome(uow, case)
    if case.batch_id != ids.actions_id(case.job_id):
        _begin_round(uow, uow.jobs[case.job_id])
        if (root := uow.cases[ids.root_id(case.job_id)]).status != Status.CANCELLED:
            _reopen(uow, root.id)
            uow.wake(root)
    uow.changes.woken.add(case.job_id)


def _not_being_undone(uow: UnitOfWork, case_ids: Sequence[str]) -> list[CaseState]:
    for case in (found := uow.cases.several(case_ids)):
        if case.undo in UNDOING:
            raise Conflict(
                f"The steps of case {case.id} are still being undone. Try again once it has ended."
            )
    return found


def _reset_failures_after_undone_steps(uow: UnitOfWork, job_id: str, case_ids: set[str]) -> None:
    """Let steps run again whose failure the code caught, since what they failed on has been undone."""
    undone = select(steps.c.id).where(within(steps.c.id, job_id)).filter_by(undo=StepUndo.UNDONE)
    first = {ids.case_of(it): it for it in uow.db.scalars(undone.order_by(steps.c.id.desc()))}
    for case_id in first.keys() & case_ids:
        later = select(steps.c.id, steps.c.key).where(
            within(steps.c.id, case_id), steps.c.id > first[case_id]
        )
        failed = uow.db.execute(
            later.filter_by(status=Status.FAILED).where(~steps.c.key.startswith(RETIRED))
        ).all()
        _reset_steps(uow, [it.id for it in failed])
        calls.forget(uow, case_id, [it.key for it in failed])


def _reopen(uow: UnitOfWork, case_id: str) -> None:
    case = uow.cases[case_id]
    if case.status not in OPEN:
        uow.move(case, Status.PENDING if case.batch_id else Status.ACTIVE)
        _forget_outcome(uow, case)


def _forget_outcome(uow: UnitOfWork, case: CaseState) -> None:
    uow.patch(cases, case.id, result=None, exact_result=None, error=None, cause=None)
    case.crashes, case.due_at = 0, uow.now
    for hook in uow.extensions.all(JobHook):
        hook.case_reopened(uow, case)


def _begin_round(uow: UnitOfWork, job: JobState) -> None:
    job.round += 1
    halted = select(batches.c.id).where(within(batches.c.id, job.id), batches.c.halted)
    for batch_id in uow.db.scalars(halted).all():
        uow.batches[batch_id].halted = False


def _reset_steps(uow: UnitOfWork, step_ids: list[str]) -> None:
    """Make failed steps runnable. Their attempts, costs and logs stay, and their approvals lapse."""
    if not step_ids:
        return
    fresh = {"status": Status.PENDING, "failures": 0, "error": None, "ended_at": None, "wake_at": None}
    for step_id, status, error in bulk.select_by_id(uow.db, steps, ("id", "status", "error"), step_ids):
        if status == Status.COMPLETED:  # A person has said meanwhile that it did happen.
            continue
        if error is not None and Failure.model_validate_json(error).leaves_doubt:
            # This is the state in which a crash leaves a step, so one that must not happen twice asks first.
            uow.patch(steps, step_id, **fresh | {"status": Status.CANCELLED, "error": error})
        else:
            uow.patch(steps, step_id, **fresh)
    uow.flush()
    uow.db.execute(delete(outputs).where(within(outputs.c.id)), list(map(span, step_ids)))
    for hook in uow.extensions.all(GateHook):
        hook.steps_retried(uow, step_ids)
