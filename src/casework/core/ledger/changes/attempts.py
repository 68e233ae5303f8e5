"""The two ends of a step's attempt. Whatever leads to a model, a tool or another agent comes through here."""

from typing import NamedTuple

from sqlalchemy import update

from casework.core.ledger import bulk, tables
from casework.core.ledger.changes import charges, steps
from casework.core.ledger.changes.questions import CLOSE_QUESTION
from casework.core.ledger.hooks import GateHook, ResourceStorage, Ticket
from casework.core.ledger.rows import ExchangeRow, Lease, OutputRow, RowEdit, StepRow
from casework.core.ledger.unit_of_work import Books
from casework.core.model.costs import ChargeRow
from casework.core.model.status import Status


class Outdated(NamedTuple):
    """The rules have changed. Nothing was written."""

    policy: int


class Yield(NamedTuple):
    """What an attempt leaves behind, beside its step's row."""

    charges: list[ChargeRow]
    reserved: bool
    exchange: ExchangeRow | None
    outputs: list[OutputRow] | None = None
    edits: dict[str, list[RowEdit]] | None = None


def begin(books: Books, lease: Lease, step: StepRow, ticket: Ticket) -> StepRow | Outdated:
    """Record `step` as active, with its reservation, or else as held back. Gives it as it is recorded."""
    job = books.jobs[books.held(lease).job_id]
    if (policy := books.missions[job.mission_id].policy) != ticket.policy:
        return Outdated(policy)
    hooks = books.extensions.all(GateHook)
    for hook in hooks:
        hook.check(books, step, ticket)
    if ticket.was in (Status.PENDING, Status.AWAITING):
        stop_waiting(books, step.id)
    if ticket.exchange is not None:
        books.put(tables.exchanges, ticket.exchange)
    for hook in hooks:
        if held := hook.hold_before(books, lease, step, ticket):
            return held
    for hook in hooks:
        hook.attempt_began(books, step, ticket)
    steps.save(books, lease, step)
    return step


def end(books: Books, lease: Lease, step: StepRow, left: Yield | None, ruling: object | None) -> StepRow:
    """Record how an attempt ended, unless a rule holds its result back. Gives the step as it is recorded."""
    if left is not None:
        _settle(books, lease, step, left)
        job = books.jobs[books.held(lease).job_id]
        if left.exchange is not None:
            books.put(tables.exchanges, left.exchange)
        for output in left.outputs or ():
            books.put(tables.outputs, output)
        for resource, rows in (left.edits or {}).items():
            books.extensions.one(ResourceStorage).write(
                books, job.mission_id, resource, rows, f"agent {job.agent}"
            )
    books.held(lease)
    for hook in books.extensions.all(GateHook):
        if held := hook.hold_after(books, lease, step, ruling):
            return held
    steps.save(books, lease, step)
    return step


def refuse(books: Books, lease: Lease, failed: StepRow) -> None:
    """Record the failure of a step that could not even begin."""
    steps.save(books, lease, failed)
    stop_waiting(books, failed.id)


def stop_waiting(books: Books, step_id: str) -> None:
    """Withdraw the question of a step that waits at the gate no longer, even if nobody has answered it."""
    for hook in books.extensions.all(GateHook):
        hook.stop_holding(books, step_id)
    books.db.execute(CLOSE_QUESTION, {"step": step_id, "closed_at": books.now})


def show_progress(books: Books, lease: Lease, so_far: ExchangeRow) -> None:
    """Of a model's reply that is still coming."""
    books.held(lease)
    books.put(tables.exchanges, so_far)


def charge_lost(books: Books, lease: Lease, charge: ChargeRow) -> None:
    """For a model call that a crash cut off. Its provider may have billed it, and nobody knows how much."""
    books.held(lease)
    if not bulk.select_by_id(books.db, tables.charges, ("id",), [charge.id]):
        charges.add(books, charge)


def cut_off(books: Books, lease: Lease, step: StepRow, left: Yield) -> None:
    """For an attempt that was cancelled, perhaps before it had heard whether it may begin."""
    _settle(books, lease, step, left)
    books.held(lease).crashes = 0
    books.flush()
    running = (tables.steps.c.id == step.id) & (tables.steps.c.status == Status.ACTIVE)
    books.db.execute(update(tables.steps).where(running).values(status=Status.CANCELLED, ended_at=books.now))


def _settle(books: Books, lease: Lease, step: StepRow, left: Yield) -> None:
    """What was spent counts even if the pass has since lost its case."""
    if books.cases.get(lease.case_id) is not None:
        for charge in left.charges:
            charges.add(books, charge)
        for hook in books.extensions.all(GateHook):
            hook.attempt_ended(books, step, left.reserved)
