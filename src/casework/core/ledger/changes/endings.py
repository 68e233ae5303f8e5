"""Record how a pass ends: its case waits, completes or fails."""

from collections.abc import Collection

from sqlalchemy import select

from casework.core.ledger.changes import calls
from casework.core.ledger.changes.cancelling import (
    CANCELLED_BY_OTHER_FAILURE,
    begin_undo,
    cancel_cases,
    cancel_steps,
)
from casework.core.ledger.columns import within
from casework.core.ledger.rows import Lease
from casework.core.ledger.states import CaseState
from casework.core.ledger.tables import cases
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.core.model.undo import CaseUndo, UndoPlan


def wait(uow: UnitOfWork, lease: Lease, for_person: bool, until: int | None) -> None:
    case = _release(uow, lease)
    woken = case.due_at is not None
    if not woken:
        case.due_at = until
    if until is not None and until <= uow.now:  # It was handed back, perhaps for another runner.
        uow.changes.woken.add(case.job_id)
    uow.move(case, Status.AWAITING if for_person and not woken else Status.ACTIVE)


def complete(
    uow: UnitOfWork, lease: Lease, result: str, exact: str | None, has_open_steps: bool, job_round: int
) -> None:
    """End a case with its result. A job's function ends only after all of the job's cases."""
    case = uow.require_lease(lease)
    if case.batch_id is not None:
        _end(uow, lease, result, exact, None, has_open_steps)
        return
    totals, job = uow.totals(case.job_id), uow.jobs[case.job_id]
    if any(totals[status] for status in OPEN) or job.round != job_round:
        wait(uow, lease, False, None)
    else:
        error = _all_failed(uow, job.id) if totals[Status.FAILED] else None
        _end(uow, lease, result, exact, error, has_open_steps)


def fail(
    uow: UnitOfWork,
    lease: Lease,
    failure: Failure,
    has_open_steps: bool,
    calls_to_forget: Collection[str] | None = None,
) -> None:
    """End a case with an error. `calls_to_forget` is None for a case that has no rows in `calls`."""
    if (case := uow.require_lease(lease)).undo == CaseUndo.POSSIBLE:
        begin_undo(uow, case, UndoPlan(status=Status.FAILED), failure.to_json())
        return
    case.undo = case.undo and CaseUndo.POSSIBLE
    _end(uow, lease, None, None, failure.to_json(), has_open_steps)
    if calls_to_forget is not None:
        calls.forget(uow, case.id, calls_to_forget)
    if case.batch_id is None:
        cancel_cases(uow, case.job_id, CANCELLED_BY_OTHER_FAILURE)
        return
    uow.patch(cases, case.id, cause=failure.cause())
    if (batch := uow.batches[case.batch_id]).fail_fast:
        batch.halted = True
        cancel_cases(uow, case.job_id, CANCELLED_BY_OTHER_FAILURE, cases.c.batch_id == batch.id)
        uow.wake(uow.cases[ids.root_id(case.job_id)])


def _release(uow: UnitOfWork, lease: Lease) -> CaseState:
    case = uow.require_lease(lease)
    case.holder, case.crashes = None, 0
    return case


def _end(
    uow: UnitOfWork,
    lease: Lease,
    result: str | None,
    exact: str | None,
    error: str | None,
    has_open_steps: bool,
) -> CaseState:
    case = _release(uow, lease)
    case.due_at = None
    uow.move(case, Status.COMPLETED if error is None else Status.FAILED)
    uow.patch(cases, case.id, result=result, exact_result=exact, error=error)
    if has_open_steps:
        cancel_steps(uow, case.id)
    uow.tell_job(case)
    return case


def _all_failed(uow: UnitOfWork, job_id: str) -> str | None:
    """Return the job's error if every case that its function made has failed."""
    uow.flush()
    work = select(cases.c.error).where(within(cases.c.id, job_id), cases.c.batch_id != ids.actions_id(job_id))
    first = uow.db_of(job_id).scalar(work.order_by(cases.c.id).limit(1))
    if (
        first is None
        or uow.db_of(job_id).execute(work.where(cases.c.status != Status.FAILED).limit(1)).first()
    ):
        return None
    cause = Failure.model_validate_json(first)
    return Failure(type="CaseFailed", message=f"Every case failed, the first with {cause}").to_json()
