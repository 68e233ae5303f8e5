"""Read the work that earlier passes of a case have recorded."""

from dataclasses import fields
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from casework.core.ledger import bulk
from casework.core.ledger.columns import span, within
from casework.core.ledger.queries.common import AnySelect, found, matching, without_snapshot
from casework.core.ledger.rows import CallRow, StepRow
from casework.core.ledger.states import BatchState
from casework.core.ledger.tables import batches, calls, cases, jobs, steps
from casework.core.model import ids
from casework.core.model.undo import UndoPlan

_STEPS = select(*(steps.c[name] for name in StepRow._fields)).where(within(steps.c.id)).order_by(steps.c.id)


_CALLS = select(calls).where(calls.c.case_id == bindparam("case"))


class CaseOutcome(NamedTuple):
    id: str
    key: str | None
    digest: str | None
    round: int
    title: str
    function: str
    status: str
    cost: int
    input: str
    result: str | None
    error: str | None
    exact_input: str | None
    exact_result: str | None
    erased: str | None


_OUTCOMES = select(*(cases.c[name] for name in CaseOutcome._fields)).order_by(cases.c.id)
_OUTCOMES_IN_BATCH = _OUTCOMES.where(within(cases.c.id), cases.c.batch_id == bindparam("batch"))


def steps_of(db: Connection, case_id: str) -> list[StepRow]:
    return [StepRow(*row) for row in db.execute(_STEPS, span(case_id))]


@without_snapshot
def records_of(db: Connection, case_id: str) -> tuple[list[StepRow], list[CallRow]]:
    """Return a case's steps, and the order and the cancellations of its calls."""
    return steps_of(db, case_id), [CallRow(*row) for row in db.execute(_CALLS, {"case": case_id})]


@without_snapshot
def step(db: Connection, step_id: str) -> StepRow | None:
    rows = bulk.select_by_id(db, steps, StepRow._fields, [step_id])
    return StepRow(*rows[0]) if rows else None


@without_snapshot
def batches_of(db: Connection, job_id: str) -> list[BatchState]:
    columns = select(*(batches.c[field.name] for field in fields(BatchState)))
    return [BatchState(*row) for row in db.execute(columns.where(within(batches.c.id, job_id)))]


@without_snapshot
def outcomes_in(db: Connection, batch_id: str, first: int = 1) -> list[CaseOutcome]:
    """Return the cases of a batch, which has none with a number below `first`."""
    job_id = ids.job_of(batch_id)
    bounds = span(job_id) | {"low": ids.case_id(job_id, first - 1)}
    return _outcomes(db, _OUTCOMES_IN_BATCH, **bounds, batch=batch_id)


@without_snapshot
def batch_with_outcomes(db: Connection, batch_id: str, first: int) -> tuple[BatchState, list[CaseOutcome]]:
    """Return a batch, and its cases if all of them have ended."""
    [values] = bulk.select_by_id(db, batches, tuple(field.name for field in fields(BatchState)), [batch_id])
    batch = BatchState(*values)
    return batch, [] if batch.open_count else outcomes_in(db, batch_id, first)


def outcomes_of(
    db: Connection, mission_id: str, agent: str, job_id: str | None, function: str
) -> list[CaseOutcome]:
    chosen = matching(select(jobs.c.id).filter_by(mission_id=mission_id, agent=agent), {jobs.c.id: job_id})
    return _outcomes(db, _OUTCOMES.where(cases.c.job_id.in_(chosen), cases.c.function == function))


@without_snapshot
def outcome_of(db: Connection, case_id: str) -> CaseOutcome:
    return found(next(iter(_outcomes(db, _OUTCOMES.where(cases.c.id == case_id))), None), "case", case_id)


def _outcomes(db: Connection, query: AnySelect, **parameters: str) -> list[CaseOutcome]:
    return [CaseOutcome(*row) for row in db.execute(query, parameters)]


@without_snapshot
def undo_plan(db: Connection, case_id: str) -> tuple[UndoPlan, str | None]:
    """Return the plan of a case that is being undone, and the case's error."""
    plan, error = db.execute(select(cases.c.undo_plan, cases.c.error).filter_by(id=case_id)).one()
    return UndoPlan.model_validate_json(plan), error
