"""Record in which order a case's code was given its outcomes, and which calls it cancelled."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete

from casework.core.ledger.changes import cancelling, steps, warnings
from casework.core.ledger.rows import CallRow, Lease
from casework.core.ledger.tables import calls
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.status import Status


def save(uow: UnitOfWork, lease: Lease, row: CallRow) -> None:
    uow.require_lease(lease)
    uow.put(calls, row)


def cancel(uow: UnitOfWork, lease: Lease, row: CallRow, step_ids: Sequence[str]) -> None:
    """Record a cancellation, and withdraw the questions, waits and delegated jobs of the call's steps."""
    save(uow, lease, row)
    for step_id in step_ids:
        cancelling.cancel_step(uow, step_id)
    if step_ids and (last := steps.stored(uow, step_ids[-1])).status == Status.COMPLETED:
        text = f"The code cancelled {last.title!r} just after it had completed, so its result was not used."
        warnings.add(uow, lease, text)


def forget(uow: UnitOfWork, case_id: str, keys: Collection[str]) -> None:
    """Prepare a failed case for a retry, in which its timers count from the start again.

    The calls and timers with these keys are forgotten, together with the cancellations that they caused.
    """
    uow.flush()
    unfired = calls.c.due_at.is_not(None) & calls.c.position.is_(None)
    chosen = unfired | calls.c.key.in_(keys) | calls.c.cause.in_(keys)
    uow.db_of(case_id).execute(delete(calls).where(calls.c.case_id == case_id, chosen))
