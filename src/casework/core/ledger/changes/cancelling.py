"""Cancel what is open: cases, their steps, their questions and the jobs that they delegated."""

from functools import lru_cache

from sqlalchemy import BigInteger, ColumnElement, Executable, bindparam, func, select, update

from casework.core.extensions import Extensions
from casework.core.ledger.columns import span, within
from casework.core.ledger.hooks import GateHook, IdFilter
from casework.core.ledger.states import CaseState
from casework.core.ledger.tables import cases, jobs, questions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.core.model.undo import CaseUndo, UndoPlan

CANCELLED_BY_OTHER_FAILURE = Failure(
    type="Cancelled", message="A failure elsewhere in the job ended this case."
).to_json()
"""This is the error of a case that was cancelled through no fault of its own. A retry takes it up again."""

_NOT_NEEDED = Failure(type="Stopped", message="The case that delegated this job has ended.")


class _Statements:
    """The statements that cancel the open steps whose ids are `chosen`, with their questions and delegated
    jobs.
    """

    def __init__(self, extensions: Extensions, chosen: IdFilter) -> None:
        now = bindparam("now", type_=BigInteger)
        self.changes: list[Executable] = [
            update(steps)
            .where(chosen(steps.c.id), steps.c.status.in_(OPEN))
            .values(status=Status.CANCELLED, ended_at=now),
            update(questions)
            .where(chosen(questions.c.step_id), questions.c.closed_at.is_(None))
            .values(closed_at=now),
            *(it for hook in extensions.all(GateHook) for it in hook.cancel_statements(chosen, now)),
        ]
        self.delegated = select(jobs.c.id).where(chosen(jobs.c.parent_step_id), jobs.c.status.in_(OPEN))


_prepared = lru_cache(_Statements)


def _of_one_step(column: ColumnElement[str]) -> ColumnElement[bool]:
    return (column >= bindparam("low")) & (column < bindparam("high"))


def cancel_job(uow: UnitOfWork, job_id: str, reason: Failure) -> None:
    cancel_cases(uow, job_id, reason.to_json())


def cancel_case(uow: UnitOfWork, case: CaseState, error: str) -> None:
    """Cancel one open case. For the job's own function, that is the whole job."""
    if case.batch_id is None:
        cancel_cases(uow, case.job_id, error)
        return
    if case.undo is not None:
        begin_undo(uow, case, UndoPlan(status=Status.CANCELLED), error)
        return
    cancel_steps(uow, case.id)
    if case.holder is not None or uow.driver_of(case):
        uow.changes.interrupted.add(case.job_id)
    case.epoch, case.holder, case.due_at = case.epoch + 1, None, None
    uow.move(case, Status.CANCELLED)
    uow.patch(cases, case.id, error=error)
    uow.tell_job(case)


def begin_undo(uow: UnitOfWork, case: CaseState, plan: UndoPlan, error: str | None = None) -> None:
    """End a case's pass and its open steps, and ask for a pass that undoes the completed ones.

    A case that is already being undone because it has ended keeps the reason for that.
    """
    cancel_steps(uow, case.id)
    if case.undo != CaseUndo.ENDING:
        case.undo = CaseUndo.REDOING if plan.redo else CaseUndo.ENDING
        uow.patch(cases, case.id, undo_plan=plan.model_dump_json(), **{"error": error} if error else {})
    case.epoch, case.holder, case.crashes = case.epoch + 1, None, 0
    uow.move(case, Status.ACTIVE)
    uow.wake(case)


def cancel_cases(uow: UnitOfWork, job_id: str, error: str, only: ColumnElement[bool] | None = None) -> int:
    """Cancel the open cases of a job, and give how many. The new epoch ends their passes.

    A case with steps to undo stays open until that is done.
    """
    uow.flush()
    chosen = within(cases.c.id, job_id) & cases.c.status.in_(OPEN)
    if only is not None:
        chosen &= only
    undoable = select(cases.c.id).where(chosen, cases.c.undo != CaseUndo.ENDING)
    to_undo = uow.cases.several(uow.db_of(job_id).scalars(undoable).all())
    for case in to_undo:
        begin_undo(uow, case, UndoPlan(status=Status.CANCELLED), error)
    uow.flush()
    chosen &= cases.c.undo.is_(None)
    group = (cases.c.batch_id, cases.c.lane, cases.c.status)
    for batch, lane, status, number in (
        uow.db_of(job_id)
        .execute(select(*group, func.count()).where(chosen, cases.c.batch_id.is_not(None)).group_by(*group))
        .all()
    ):
        uow.recount(batch, lane, status, Status.CANCELLED, number)

    def in_those(step_id: ColumnElement[str]) -> ColumnElement[bool]:
        case_id = func.substr(step_id, 1, ids.CASE_ID_LENGTH)
        return within(step_id) & case_id.in_(select(cases.c.id).where(chosen))

    _cancel(uow, _Statements(uow.extensions, in_those), span(job_id))
    uow.flush()
    cancel = (
        update(cases)
        .where(chosen)
        .values(
            status=Status.CANCELLED,
            epoch=cases.c.epoch + 1,
            holder=None,
            due_at=None,
            error=error,
            ended_at=uow.now,
        )
    )
    cancelled = uow.db_of(job_id).scalars(cancel.returning(cases.c.id)).all()
    uow.cases_written_in_bulk += cancelled
    uow.job_rows.reload_cases(job_id)
    uow.jobs_to_update.add(job_id)
    uow.changes.interrupted.add(job_id)
    return len(cancelled) + len(to_undo)


def cancel_steps(uow: UnitOfWork, case_id: str) -> None:
    """Cancel the open steps of one case."""
    _cancel(uow, _prepared(uow.extensions, within), span(case_id))


def cancel_step(uow: UnitOfWork, step_id: str) -> None:
    """Cancel one step if it is still open."""
    _cancel(uow, _prepared(uow.extensions, _of_one_step), span(step_id) | {"low": step_id})


def _cancel(uow: UnitOfWork, statements: _Statements, chosen: dict[str, str]) -> None:
    uow.flush()
    db, values = uow.db_of(chosen["low"]), {**chosen, "now": uow.now}
    for statement in statements.changes:
        db.execute(statement, values)
    for job_id in db.scalars(statements.delegated, values).all():
        cancel_job(uow, job_id, _NOT_NEEDED)
