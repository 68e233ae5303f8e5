"""Record the beginning and the end of a step's attempt.

Every call of a model, a tool or another agent passes the gate here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import update

from casework.core.ledger import bulk, tables
from casework.core.ledger.changes import charges, files, steps
from casework.core.ledger.changes.questions import CLOSE_QUESTION
from casework.core.ledger.hooks import GateHook, GateRequest, ResourceStorage
from casework.core.ledger.rows import ExchangeRow, FileRow, Lease, OutputRow, RowEdit, StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.costs import ChargeRow
from casework.core.model.status import Status
from casework.core.model.undo import UNDOING


class RulesChanged(NamedTuple):
    """The gate's answer if the rules have changed since the step was judged. Nothing was written."""

    rules_revision: int


class AttemptEffects(NamedTuple):
    """The charges, outputs and row edits of an attempt, which are committed together with its step."""

    charges: list[ChargeRow]
    reserved: bool
    exchange: ExchangeRow | None
    outputs: list[OutputRow] | None = None
    edits: dict[str, list[RowEdit]] | None = None
    files: Sequence[FileRow] = ()


def begin(uow: UnitOfWork, lease: Lease, step: StepRow, gate_request: GateRequest) -> StepRow | RulesChanged:
    """Record `step` as active, with its reservation, or else as held back. Return it as it is recorded."""
    job = uow.jobs[uow.require_lease(lease).job_id]
    if (rules_revision := uow.mission(job.mission_id).policy) != gate_request.rules_revision:
        return RulesChanged(rules_revision)
    hooks = uow.extensions.all(GateHook)
    for hook in hooks:
        hook.check(uow, step, gate_request)
    if gate_request.was in (Status.PENDING, Status.AWAITING):
        stop_waiting(uow, step.id)
    if gate_request.exchange is not None:
        uow.put(tables.exchanges, gate_request.exchange)
    for hook in hooks:
        if held := hook.hold_before(uow, lease, step, gate_request):
            return held
    for hook in hooks:
        hook.attempt_began(uow, step, gate_request)
    steps.save(uow, lease, step)
    return step


def end(
    uow: UnitOfWork, lease: Lease, step: StepRow, left: AttemptEffects | None, ruling: object | None
) -> StepRow:
    """Record how an attempt ended, unless a rule holds its result back. Return the step as it is recorded."""
    if left is not None:
        _count_spending(uow, lease, step, left)
        job = uow.jobs[uow.require_lease(lease).job_id]
        if left.exchange is not None:
            uow.put(tables.exchanges, left.exchange)
        for output in left.outputs or ():
            uow.put(tables.outputs, output)
        for file in left.files:
            files.add_for_job(uow, file, job.id, job.mission_id)
        for resource, rows in (left.edits or {}).items():
            uow.extensions.one(ResourceStorage).write(
                uow, job.mission_id, resource, rows, f"agent {job.agent}"
            )
    uow.require_lease(lease)
    for hook in uow.extensions.all(GateHook):
        if held := hook.hold_after(uow, lease, step, ruling):
            return held
    steps.save(uow, lease, step)
    return step


def confirm_lease(uow: UnitOfWork, lease: Lease) -> None:
    uow.require_lease(lease)


def refuse(uow: UnitOfWork, lease: Lease, failed: StepRow) -> None:
    """Record the failure of a step that could not even begin."""
    steps.save(uow, lease, failed)
    stop_waiting(uow, failed.id)


def stop_waiting(uow: UnitOfWork, step_id: str) -> None:
    """Withdraw the question of a step that waits at the gate no longer, even if nobody has answered it."""
    for hook in uow.extensions.all(GateHook):
        hook.stop_holding(uow, step_id)
    uow.db_of(step_id).execute(CLOSE_QUESTION, {"step": step_id, "closed_at": uow.now})


def show_progress(uow: UnitOfWork, lease: Lease, so_far: ExchangeRow) -> None:
    """Store the part of a model's reply that has streamed in so far."""
    uow.require_lease(lease)
    uow.put(tables.exchanges, so_far)


def charge_lost(uow: UnitOfWork, lease: Lease, charge: ChargeRow) -> None:
    """Record a charge of unknown cost for a model call that a crash cut off.

    Its provider may have billed it, and nobody knows how much.
    """
    uow.require_lease(lease)
    if not bulk.select_by_id(uow.db_of(charge.id), tables.charges, ("id",), [charge.id]):
        charges.add(uow, charge)


def cut_off(uow: UnitOfWork, lease: Lease, step: StepRow, left: AttemptEffects) -> None:
    """Record that an attempt was cancelled, perhaps before it had heard whether it may begin."""
    _count_spending(uow, lease, step, left)
    uow.require_lease(lease).crashes = 0
    uow.flush()
    running = (tables.steps.c.id == step.id) & (tables.steps.c.status == Status.ACTIVE)
    cancel = update(tables.steps).where(running).values(status=Status.CANCELLED, ended_at=uow.now)
    uow.db_of(step.id).execute(cancel)


def _count_spending(uow: UnitOfWork, lease: Lease, step: StepRow, left: AttemptEffects) -> None:
    """Record an attempt's charges and release what it reserved.

    This holds even if the case has since been stopped. If it has gone on without this pass, the attempt has
    been counted as lost in a crash, and nothing more is recorded of it.
    """
    if (case := uow.cases.get(lease.case_id)) is None:
        return
    is_ours = case.epoch == lease.epoch and case.holder is not None
    if is_ours or case.undo in UNDOING or case.status in (Status.CANCELLED, Status.FAILED):
        for charge in left.charges:
            charges.add(uow, charge)
        for hook in uow.extensions.all(GateHook):
            hook.attempt_ended(uow, step, left.reserved)
