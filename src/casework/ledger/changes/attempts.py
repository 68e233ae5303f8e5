"""The two ends of a step's attempt. Whatever leads to a model, a tool or another agent comes through here."""

from typing import NamedTuple

from sqlalchemy import update

from casework.ledger import bulk, tables
from casework.ledger.books import Books
from casework.ledger.changes import charges, holding, resources, rulings, steps
from casework.ledger.rows import ChargeRow, ExchangeRow, Lease, OutputRow, RowEdit, Ruling, StepRow
from casework.model import ids
from casework.model.costs import Bound
from casework.model.status import Status


class Ticket(NamedTuple):
    """What a step brings to the gate."""

    policy: int
    """That of the mission whose rules it was judged by."""
    ruling: Ruling | None
    bound: Bound
    was: str | None
    """Its status so far. None if it has no record."""
    exchange: ExchangeRow | None = None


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
    if ticket.bound.unpriced is not None:
        holding.refuse_unpriced(books, job.id, ticket.bound.unpriced)
    if ticket.was in (Status.PENDING, Status.AWAITING):
        holding.let_go(books, step.id)
    if ticket.exchange is not None:
        books.put(tables.exchanges, ticket.exchange)
    if ticket.ruling is not None and not rulings.passes(books, step.id, ticket.ruling):
        return rulings.enforce(books, lease, step._replace(attempts=step.attempts - 1), ticket.ruling)
    if held := holding.hold(books, lease, step, ticket.bound):
        return held
    if ticket.bound.reserves:
        books.purse.reserve(job.id, ids.attempt_id(step.id, step.attempts), ticket.bound)
    steps.save(books, lease, step)
    return step


def end(books: Books, lease: Lease, step: StepRow, left: Yield | None, ruling: Ruling | None) -> StepRow:
    """Record how an attempt ended, unless a rule holds its result back. Gives the step as it is recorded."""
    if left is not None:
        _settle(books, lease, step, left)
        job = books.jobs[books.held(lease).job_id]
        if left.exchange is not None:
            books.put(tables.exchanges, left.exchange)
        for output in left.outputs or ():
            books.put(tables.outputs, output)
        for resource, rows in (left.edits or {}).items():
            resources.apply(books, job.mission_id, resource, rows, f"agent {job.agent}")
    books.held(lease)
    if ruling is not None and not rulings.passes(books, step.id, ruling):
        return rulings.enforce(books, lease, step, ruling)
    steps.save(books, lease, step)
    return step


def refuse(books: Books, lease: Lease, failed: StepRow) -> None:
    """Record the failure of a step that could not even begin."""
    steps.save(books, lease, failed)
    holding.let_go(books, failed.id)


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
    if (case := books.cases.get(lease.case_id)) is not None:
        for charge in left.charges:
            charges.add(books, charge)
        if left.reserved:
            books.purse.release(case.job_id, ids.attempt_id(step.id, step.attempts))
