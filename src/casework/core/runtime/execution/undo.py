"""Undo the completed steps of a case that has failed, was stopped or is to be redone.

An undo is a function of the agent's, so it cannot be stored. The case's code is therefore replayed first, in
a pass that starts and records nothing, which finds each recorded step's undo.
"""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar

from casework.core.ledger.changes import undoing
from casework.core.ledger.changes.undoing import UNDO_KEY
from casework.core.ledger.queries import replay
from casework.core.ledger.rows import QuestionRow, StepRow
from casework.core.model import json_text, limits
from casework.core.model.errors import AgentError, CaseworkError
from casework.core.model.failure import Failure
from casework.core.model.status import Status
from casework.core.model.text import clean_title
from casework.core.model.undo import Redo, StepUndo
from casework.core.runtime.execution import questions, timers
from casework.core.runtime.execution.lifecycle import PassFunction, call_agent_code, load_pass
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.step_executor import StepExecutor
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.values.codec import PLAIN

T = TypeVar("T")
_REPLAY_SECONDS = 60
"""A replay that has not come to rest by then is ended. A person is asked about the steps that it missed."""
_AFTER_FAILURE = json_text.dump(
    {
        "type": "object",
        "properties": {
            "happened": {"type": "boolean", "title": "Has it been undone by other means?"},
            "run_again": {
                "type": "boolean",
                "title": "If not, try the undo again?",
                "default": True,
                "description": "With No, the step stays done and the earlier steps are undone all the same.",
            },
        },
        "required": ["happened"],
    }
)


class _Replay(Pass):
    def submit(self, change: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        return self._loop.create_future()


async def undo_case(function: PassFunction, run: Pass) -> NoReturn:
    """Undo a case's steps, the latest first. `function` is what an ordinary pass of the case runs."""
    with run.supervisor.busy(), timers.unrecorded():
        plan, _ = await run.read(replay.undo_plan, run.claim.lease.case_id)
        replayed = await _replay(run, function)
    executors: dict[str, StepExecutor] = replayed.replayed or {}
    if plan.redo is not None and (why := _why_not_correctable(run, plan.redo, executors)):
        await _finish(run, undoing.refuse_redo, why)

    repeated = None if plan.redo is None else plan.redo.repeated()

    def chosen() -> list[StepRow]:
        own = (it for it in run.steps.values() if not (undoing.is_retired(it) or it.key.startswith(UNDO_KEY)))
        return [it for it in own if repeated is None or it.id in repeated]

    def has_undo(step: StepRow) -> bool:
        return step.undo == StepUndo.POSSIBLE or (step.key in executors and executors[step.key].has_undo)

    if plan.redo is not None or any(
        has_undo(it) and (_has_happened(it) or _is_in_doubt(it)) for it in chosen()
    ):
        for step in filter(_is_in_doubt, chosen()):
            await _ask_about_doubt(run, step, executors.get(step.key))
    for step in sorted(filter(has_undo, chosen()), key=lambda it: (it.ended_at or 0, it.id), reverse=True):
        if _has_happened(step):
            await _undo(run, step, executors.get(step.key))
        elif step.status == Status.CANCELLED and step.attempts:
            run.warn(f"{step.title!r} was cut off, so it was not undone. Check whether it had an effect.")
    error = replayed.ending
    to_forget = replayed.failure_tracker.calls_behind(error) if isinstance(error, BaseException) else []
    await _finish(run, undoing.conclude, to_forget)


async def _finish(run: Pass, change: Callable[..., None], argument: object) -> NoReturn:
    await run.check_open()
    with run.supervisor.busy():
        await run.write(change, argument)
    run.abandon()
    await run.supervisor.park(WaitReason())


async def _replay(run: Pass, function: PassFunction) -> Pass:
    replaying = _Replay(run.ledger, run.gate, run.vault, run.registry, run.claim, run.watchdog)
    replaying.replayed = {}
    if run.claim.crashes < limits.CRASHES:  # Otherwise this code may be what keeps killing the runner.
        await load_pass(replaying)
        replaying.supervisor.start(partial(call_agent_code, replaying, function))
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(replaying.supervisor.come_to_rest()), _REPLAY_SECONDS)
        finally:
            replaying.unwind()
    return replaying


def _has_happened(step: StepRow) -> bool:
    """Return whether a step has had its effect. One that a rule held back afterwards has, too."""
    return step.status == Status.COMPLETED or step.result is not None


def _is_in_doubt(step: StepRow) -> bool:
    if step.once in (None, "?") or not step.attempts or _has_happened(step):
        return False
    failure = Failure.model_validate_json(step.error) if step.error else None
    if step.status == Status.FAILED:
        return failure is not None and failure.leaves_doubt and step.answered_by is None
    return step.status != Status.PENDING and not (failure and failure.type == undoing.RAN_BEFORE_REDO)


def _why_not_correctable(run: Pass, redo: Redo, executors: dict[str, StepExecutor]) -> str | None:
    if redo.result is None:
        return None
    [step] = (it for it in run.steps.values() if it.id == redo.step_id)
    try:
        if step.key not in executors:
            raise AgentError("Today's code does not come to that step.")
        executors[step.key].codec().load("The corrected result", redo.result, None, run.vault)
    except CaseworkError as error:
        return f"The result of {step.title!r} was not corrected, and nothing was undone. {error}"
    return None


async def _ask_about_doubt(run: Pass, step: StepRow, executor: StepExecutor | None) -> NoReturn:
    if step.status == Status.AWAITING:
        await run.supervisor.park(WaitReason(for_person=True))
    notice = (
        "This step may or may not have taken effect, and nothing in its case is undone until that is known. "
        f"Check it. Its idempotency key is {step.id}."
    )
    codec = executor.codec() if executor else PLAIN
    await questions.ask_whether_it_happened(run, step, codec, notice, if_not="it counts as not done")


async def _undo(run: Pass, step: StepRow, executor: StepExecutor | None) -> None:
    """Run a step's undo, unless it has ended. After a failure, wait for a person to say how to go on."""
    name = run.name_within(UNDO_KEY + step.id, "", clean_title(f"Undo: {step.title}"))
    record = run.steps.get(name.key)
    if record is None or not _has_ended(record):
        if record is not None and record.status == Status.AWAITING:
            await run.supervisor.park(WaitReason(for_person=True))
        try:
            if executor is None or not executor.has_undo:
                raise AgentError(
                    f"Today's code has no undo for {step.title!r}, or does not come to that step."
                )
            result = executor.codec().load(executor.subject, step.result or "null", step.exact, run.vault)
            run.mask_secrets_in(step, result)
            await executor.undo_step(run, name, result).result(record)
        except Exception as error:
            if (record := run.steps.get(name.key)) is None or record.status != Status.FAILED:
                await run.check_open()
                with run.supervisor.busy():
                    await run.refuse((record or run.new_step(name, ""))._replace(answered_by=None), error)
    record = run.steps[name.key]
    if record.status == Status.CANCELLED or (record.status == Status.FAILED and record.answered_by is None):
        await run.check_open()
        notice = (
            f"The undo of {step.title!r} did not work. The case waits, and earlier steps stay as they are."
        )
        question = QuestionRow(record.id, "unsure", _AFTER_FAILURE, "", step.result, notice, None, run.now())
        await questions.record_question(run, record, question, record.error)
        await run.supervisor.park(WaitReason(for_person=True))


def _has_ended(undo: StepRow) -> bool:
    """Return whether an undo has completed, has failed, or was stopped or refused under a rule."""
    if undo.status == Status.CANCELLED:
        return undo.error is not None and Failure.model_validate_json(undo.error).type in (
            "Stopped",
            "Refused",
        )
    return undo.status in (Status.COMPLETED, Status.FAILED)
