"""Work out what a redo would do, and begin one."""

from typing import Any

from sqlalchemy import Connection

from casework.core.ledger.changes.cancelling import begin_undo
from casework.core.ledger.changes.undoing import UNDO_KEY, is_retired, steps_after
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.queries import replay
from casework.core.ledger.queries.common import found, value
from casework.core.ledger.rows import StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.status import Status
from casework.core.model.undo import UNDOING, Redo, UndoPlan
from casework.features.redo.models import AffectedStep, RedoPreview


def preview(db: Connection, step_id: str) -> RedoPreview:
    step = found(replay.step(db, step_id), "step", step_id)
    if ids.is_root(case_id := ids.case_of(step_id)):
        raise Conflict("This step belongs to the job's own function. Only a case can be redone.")
    if not step.key:
        raise Conflict("The data of this case was erased, so it cannot be redone.")
    if step.status != Status.COMPLETED or is_retired(step) or step.key.startswith(UNDO_KEY):
        raise Conflict(
            f"{step.title!r} is not one of the case's completed steps any more. Choose one that is."
        )
    later = steps_after(step, replay.steps_of(db, case_id))
    own = _affected(step)
    return RedoPreview(
        step=own.model_copy(update={"outcome": "repeated"}) if own.outcome == "asks" else own,
        case_id=case_id,
        result=value(step.result),
        # People's answers are not correctable, or an operator could get round an approval.
        can_correct=step.arguments is not None and step.activity == "operation",
        later=[_affected(it) for it in later if it.status == Status.COMPLETED or it.result is not None],
    )


def begin(uow: UnitOfWork, redo: Redo) -> None:
    uow.flush()
    seen, case = preview(uow.db, redo.step_id), uow.cases[ids.case_of(redo.step_id)]
    for hook in uow.extensions.all(JobHook):
        hook.check_retry(uow, case.job_id)
    if uow.driver_of(case):
        raise Conflict("This case runs elsewhere, so only its agent can redo it. Run the job again.")
    if case.undo in UNDOING:
        raise Conflict("The steps of this case are being undone. Try again once that is over.")
    if redo.result is not None and not seen.can_correct:
        raise Conflict(
            "Only the result of a function, a tool or a model can be corrected. Redo this step instead."
        )
    recorded = replay.steps_of(uow.db, case.id)
    redo.later = [it.id for it in steps_after(next(it for it in recorded if it.id == redo.step_id), recorded)]
    begin_undo(uow, case, UndoPlan(status=Status(case.status), redo=redo))


def _affected(step: StepRow) -> AffectedStep:
    outcome: Any = "undone" if step.undo else "asks" if step.once not in (None, "?") else "repeated"
    return AffectedStep(step_id=step.id, title=step.title, effect=step.effect, outcome=outcome)
