"""Conclude the undoing of a case: it ends as it was going to, or runs again from an earlier step."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import select

from casework.core.ledger.changes import calls, control, endings, steps, warnings
from casework.core.ledger.columns import within
from casework.core.ledger.queries import replay
from casework.core.ledger.rows import Lease, StepRow
from casework.core.ledger.states import CaseState
from casework.core.ledger.tables import cases
from casework.core.ledger.tables import steps as steps_table
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.core.model.undo import RETIRED, CaseUndo, Redo, StepUndo

UNDO_KEY = "step.undo "
"""The key of an undo's step is this, followed by the id of the step that it undoes."""
RAN_BEFORE_REDO = "RanBeforeRedo"
"""A `once` step has a failure of this type if a redo has come to it again."""


def is_retired(step: StepRow) -> bool:
    """Return whether a step's record is only history. No call finds it, so the code makes a new step."""
    return step.key.startswith(RETIRED)


def steps_after(step: StepRow, recorded: Sequence[StepRow]) -> list[StepRow]:
    """Return the steps of a case that come after one of them, in its code or in time.

    A step that was done again has a new id, so its place in the code is that of its first record.
    """
    places: dict[str, str] = {}
    for it in recorded:
        places.setdefault(it.key.split(" ", 2)[2] if is_retired(it) else it.key, it.id)
    others = (it for it in recorded if it.id != step.id and not is_retired(it))
    return [
        it
        for it in others
        if places[it.key] > places[step.key] or it.ended_at is None or it.ended_at > (step.ended_at or 0)
    ]


def conclude(uow: UnitOfWork, lease: Lease, calls_to_forget: Collection[str]) -> None:
    case = uow.require_lease(lease)
    uow.flush()
    plan, error = replay.undo_plan(db := uow.db_of(case.id), case.id)
    recorded = [it for it in replay.steps_of(db, case.id) if not is_retired(it)]
    undos = {it.key.removeprefix(UNDO_KEY): it for it in recorded if it.key.startswith(UNDO_KEY)}
    undone = {step_id for step_id, undo in undos.items() if undo.status == Status.COMPLETED}
    retired, repeated = [], plan.redo.repeated() if plan.redo else set()
    for step in recorded:
        if step.id in undone:
            retired.append(_retire(uow, step, StepUndo.UNDONE))
        elif step.key.startswith(UNDO_KEY):
            _retire(uow, step, None)
        elif plan.redo is not None and step.id in repeated:
            retired.append(_retire(uow, step, StepUndo.SET_ASIDE))
            if step.once not in (None, "?") and step.result is not None and step.id != plan.redo.step_id:
                _ask_before_repeating(uow, lease, step)
    uow.patch(cases, case.id, undo_plan=None)
    if plan.redo is not None:
        calls.forget(uow, case.id, [*retired, *calls_to_forget])
        _run_again(uow, case, plan.redo, recorded)
    elif plan.status == Status.FAILED:
        endings.fail(
            uow, lease, Failure.model_validate_json(error or ""), False, [*retired, *calls_to_forget]
        )
    else:
        calls.forget(uow, case.id, retired)
        _end_as(uow, case, plan.status)


def refuse_redo(uow: UnitOfWork, lease: Lease, why: str) -> None:
    """Put a case back as it was before a redo that cannot be done. Nothing has been undone."""
    warnings.add(uow, lease, why)
    case = uow.require_lease(lease)
    plan, _ = replay.undo_plan(uow.db_of(case.id), case.id)
    uow.patch(cases, case.id, undo_plan=None)
    _end_as(uow, case, plan.status)
    if plan.status in OPEN:
        uow.move(case, Status.ACTIVE)
        uow.wake(case)


def _end_as(uow: UnitOfWork, case: CaseState, status: Status) -> None:
    case.holder, case.due_at, case.crashes, case.undo = None, None, 0, _undo_left(uow, case)
    uow.move(case, status)
    uow.tell_job(case)


def _undo_left(uow: UnitOfWork, case: CaseState) -> CaseUndo | None:
    uow.flush()
    left = select(steps_table.c.id).where(within(steps_table.c.id, case.id)).filter_by(undo=StepUndo.POSSIBLE)
    return CaseUndo.POSSIBLE if uow.db_of(case.id).scalar(left.limit(1)) else None


def _retire(uow: UnitOfWork, step: StepRow, undo: StepUndo | None) -> str:
    uow.patch(steps_table, step.id, key=f"{RETIRED}{step.id} {step.key}", once=None, undo=undo)
    return step.key


def _ask_before_repeating(uow: UnitOfWork, lease: Lease, step: StepRow) -> None:
    """Leave a record under the key of a `once` step that is in doubt, so that its call asks a person."""
    message = "It ran before the case was redone, and was not undone."
    failure = Failure(
        type=RAN_BEFORE_REDO, message=message, in_doubt=True, attributes={"result": step.result}
    )
    step_id = ids.step_id(lease.case_id, uow.require_lease(lease).step_count + 1)
    names = step_id, step.key, step.digest, step.round, step.title
    state: dict[str, Any] = {"status": Status.CANCELLED, "attempts": 1, "error": failure.to_json()}
    steps.save(uow, lease, StepRow(*names, effect=step.effect, once=step.once, started_at=uow.now, **state))


def _run_again(uow: UnitOfWork, case: CaseState, redo: Redo, recorded: Sequence[StepRow]) -> None:
    if redo.result is not None:
        [step] = (it for it in recorded if it.id == redo.step_id)
        earlier = uow.db_of(case.id).scalar(select(steps_table.c.correction).filter_by(id=step.id))
        original = json.loads(earlier)["original"] if earlier else json.loads(step.result or "null")
        correction = json_text.dump({"by": redo.by, "original": original})
        # The step is pending, so that the rules see its new result before the code does.
        changed = {"status": Status.PENDING, "result": redo.result, "exact": None, "correction": correction}
        uow.patch(steps_table, step.id, **changed)
    case.holder, case.undo = None, _undo_left(uow, case)
    control.run_again(uow, case)
