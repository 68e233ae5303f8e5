"""A reported case within one commit: its rows, and what we remember of its reports."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel
from sqlalchemy import delete, select

from casework.core.ledger import bulk
from casework.core.ledger.changes import attempts, batches, charges
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import in_parts
from casework.core.ledger.rows import BatchPlan, Lease, NewCase, StepRow
from casework.core.ledger.states import CaseState
from casework.core.ledger.tables import cases, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.costs import ChargeRow
from casework.core.model.errors import TooLarge
from casework.core.model.failure import Failure
from casework.core.model.money import NANOS
from casework.core.model.status import OPEN, Status
from casework.features.budgets.tracker import BudgetTracker
from casework.kinds.controllers.report_models import REPORTED
from casework.kinds.controllers.tables import ReportedCaseRow, outbox, reported_cases

QUESTION = "question"
"""The id of the outbox item for a step's question is the step's id followed by this."""


class Crossed(BaseModel):
    """One phase of a step at the gate."""

    digest: str
    allowed: bool = False


class KnownStep(BaseModel):
    number: int
    status: Status = Status.PENDING
    """This is the furthest status that the step was reported to have."""
    cost: int = 0
    charges: int = 0
    outputs: list[str] = []
    asked: list[str] = []
    """These are the digests of its questions."""
    occurrence: str | None = None
    gate: dict[str, Crossed] = {}
    reserved: bool = False

    @property
    def is_at_gate(self) -> bool:
        return not all(it.allowed for it in self.gate.values())


class Known(BaseModel):
    status: Status | None = None
    """This is None as long as no report has given the case a status."""
    steps: dict[str, KnownStep] = {}


@dataclass
class CaseMirror:
    uow: UnitOfWork
    case: CaseState
    their_id: str
    known: Known
    rows: dict[str, StepRow]

    @property
    def is_over(self) -> bool:
        """Return whether the case or its job has ended, so that nothing in the case can begin."""
        root = self.uow.cases[ids.root_id(self.case.job_id)]
        return self.case.status == Status.CANCELLED or root.status not in OPEN

    def check_room(self, names: Sequence[str]) -> None:
        if len(self.known.steps.keys() | names) > limits.STEPS_PER_CASE:
            raise TooLarge(
                f"A case has at most {limits.STEPS_PER_CASE:,} steps. Spread them over more cases."
            )

    def step(self, name: str) -> tuple[KnownStep, StepRow]:
        """Return the step with the controller's id `name`. A new one is not written until it is `put`."""
        if name not in self.known.steps:
            self.case.step_count += 1
            self.known.steps[name] = KnownStep(number=self.case.step_count)
        step_id = ids.step_id(self.case.id, (known := self.known.steps[name]).number)
        return known, self.rows.get(step_id) or StepRow(step_id, f"reported={known.number}", "", 0, name)

    def put(self, row: StepRow) -> StepRow:
        if row.status != Status.PENDING and row.started_at is None:
            row = row._replace(started_at=self.uow.now, attempts=1)
        if row != self.rows.get(row.id):
            self.rows[row.id] = row
            self.uow.put_step(row)
        return row

    def charge(self, known: KnownStep, row: StepRow, so_far: Decimal | None) -> int:
        """Charge what the step has spent since its last report, and return that amount."""
        if (more := round((so_far or 0) * NANOS) - known.cost) <= 0:
            return 0
        known.cost, known.charges = known.cost + more, known.charges + 1
        charges.add(self.uow, ChargeRow(ids.charge_id(row.id, 1, known.charges), "", "", more))
        return more

    def end(self, known: KnownStep, row: StepRow, status: Status, error: str | None = None) -> StepRow:
        uow = self.uow
        if known.asked or known.is_at_gate:
            uow.flush()
            attempts.stop_waiting(uow, row.id)
            uow.db.execute(delete(outbox).filter_by(id=f"{row.id}-{QUESTION}"))
        if known.reserved:
            known.reserved = False
            BudgetTracker.of(uow).release(self.case.job_id, ids.attempt_id(row.id, 1))
        ended_at = row.ended_at if row.status == status else uow.now
        return self.put(row._replace(status=status, ended_at=ended_at, wake_at=None, error=error))

    def close(self, status: Status, error: str | None) -> None:
        """End the case. If it completed, so did what was running in it."""
        for name in self.known.steps:
            known, row = self.step(name)
            if row.status in OPEN:
                ran = status == Status.COMPLETED and row.status == Status.ACTIVE
                self.end(known, row, Status.COMPLETED if ran else Status.CANCELLED)
            elif known.asked or known.reserved:
                self.end(known, row, Status(row.status), row.error)
        self.move(status, error)

    def keep_open(self) -> None:
        statuses = {row.status for row in self.rows.values()}
        if Status.AWAITING in statuses or (self.known.status == Status.AWAITING and not statuses):
            self.move(Status.AWAITING)
        else:
            has_begun = statuses - {Status.PENDING} or self.known.status not in (None, Status.PENDING)
            self.move(Status.ACTIVE if has_begun else Status.PENDING)

    def move(self, status: Status, error: str | None = None) -> None:
        if status == (case := self.case).status:
            return
        if error or case.status not in OPEN:
            cause = Failure.model_validate_json(error).cause() if error and status == Status.FAILED else None
            self.uow.patch(cases, case.id, error=error, cause=cause)
        case.started_at = case.started_at or self.uow.now
        self.uow.move(case, status)

    @contextmanager
    def leased(self) -> Iterator[Lease]:
        """Hold a lease on the case for the length of the block.

        No pass runs a reported case, but some changes need a lease.
        """
        self.case.holder = REPORTED
        try:
            yield Lease(self.case.id, self.case.epoch)
        finally:
            self.case.holder = None

    def save(self, digest: str | None = None) -> None:
        known = self.known.model_dump_json(exclude_defaults=True)
        self.uow.put(reported_cases, ReportedCaseRow(self.case.id, self.their_id, digest, known))
        self.uow.changes.changed.add(self.case.job_id)


def stored_cases(uow: UnitOfWork, job_id: str, their_ids: Sequence[str]) -> dict[str, ReportedCaseRow]:
    uow.flush()
    of_job = select(reported_cases).where(within(reported_cases.c.id, job_id))
    return {
        row.their_id: ReportedCaseRow(*row)
        for part in in_parts(their_ids)
        for row in uow.db.execute(of_job.where(reported_cases.c.their_id.in_(part)))
    }


def load(uow: UnitOfWork, stored: Sequence[ReportedCaseRow]) -> dict[str, CaseMirror]:
    """Load reported cases, and return them by the controller's ids."""
    uow.cases.load(row.id for row in stored)
    mirrors = {
        row.id: CaseMirror(uow, uow.cases[row.id], row.their_id, Known.model_validate_json(row.known), {})
        for row in stored
    }
    step_ids = [
        ids.step_id(it.case.id, step.number) for it in mirrors.values() for step in it.known.steps.values()
    ]
    for values in bulk.select_by_id(uow.db, steps, StepRow._fields, step_ids):
        mirrors[ids.case_of(values[0])].rows[values[0]] = StepRow(*values)
    return {it.their_id: it for it in mirrors.values()}


def of_cases(uow: UnitOfWork, case_ids: Sequence[str]) -> list[CaseMirror]:
    uow.flush()
    stored = bulk.select_by_id(uow.db, reported_cases, ReportedCaseRow._fields, case_ids)
    return list(load(uow, [ReportedCaseRow(*values) for values in stored]).values())


def check_lanes(lanes: set[str]) -> None:
    if len(lanes) > limits.LANES:
        raise TooLarge(f"A job has at most {limits.LANES} lanes. Put the rest in its cases' metadata.")


def add(uow: UnitOfWork, job_id: str, new: Mapping[str, NewCase]) -> dict[str, CaseMirror]:
    """Add reported cases to a job. No job loop will claim them."""
    if not new:
        return {}
    check_lanes(uow.counts(job_id).keys() | {it.lane for it in new.values()})
    job, batch_id, plan = uow.jobs[job_id], ids.case_id(job_id, 1), BatchPlan(REPORTED, 0)
    _, first = batches.add_to(uow, job, batch_id, plan, list(new.values()), False)
    cases = uow.cases.several([ids.case_id(job_id, first + at) for at in range(len(new))])
    for case in cases:
        case.due_at = None
    return {name: CaseMirror(uow, case, name, Known(), {}) for name, case in zip(new, cases, strict=True)}
