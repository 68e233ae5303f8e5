"""Keep a step with `once=True` from running a second time under a new name."""

from typing import Any

from casework.core.ledger.rows import StepRow
from casework.core.model.status import Status
from casework.core.runtime.execution import questions
from casework.core.runtime.execution.function_steps import FunctionStep

_UNKNOWN_FUNCTION = "?"
"""The migration to format 0009 gave this name to every step that may have had `once=True`."""


async def begin(new: FunctionStep) -> Any:
    """Run a step that has no record, unless it looks like a recorded one that the code has renamed."""
    run = new.run
    if (old := _find_renamed(new)) is None:
        return await new.result(None)
    await run.check_open()
    notice = (
        f"The code has changed. An earlier pass ran {old.title!r}, and this step looks like that one under a "
        f"new name. It must not happen twice. The earlier step's idempotency key is {old.id}."
    )
    step = run.new_step(new.name, new.digest, effect=new.effect, once=new.once_name())
    await questions.ask_whether_it_happened(run, step, new.codec(), notice, in_place_of=old)


def _find_renamed(new: FunctionStep) -> StepRow | None:
    run, function = new.run, new.once_name()

    def resembles(old: StepRow) -> bool:
        same_arguments, same_function = old.digest == new.digest, old.once == function
        if old.once == _UNKNOWN_FUNCTION:
            return same_arguments and old.effect == new.effect
        if old.round != run.claim.job.round:  # After a retry, the same code may take another path.
            return same_arguments and same_function
        return same_arguments or (same_function and old.title != new.name.title)

    candidates = [
        it
        for it in run.steps.values()
        if it.once and it.attempts and it.status not in (Status.FAILED, Status.PENDING)
        if not run.namer.has_named(it.key) and not it.key.startswith("step.") and resembles(it)
    ]
    return min(candidates, key=lambda it: (it.once != function, it.digest != new.digest, it.id), default=None)
