"""Keep a step's recorded result from standing for other arguments after an earlier step was undone.

A retry does an undone step again, which may give another result, such as a new booking. A later step that has
no undo and took the old result as an argument has then not been done for the new one.
"""

from typing import Any

from casework.core.ledger.changes.undoing import UNDO_KEY
from casework.core.ledger.rows import StepRow
from casework.core.model.status import Status
from casework.core.model.undo import RETIRED
from casework.core.runtime.execution import questions
from casework.core.runtime.execution.step_executor import StepExecutor


def outdated_record(step: StepExecutor) -> StepRow | None:
    """Return the step's record if that has other arguments and dates from before an undo."""
    record = step.run.steps.get(step.name.key)
    if record is None or record.digest == step.digest or record.status != Status.COMPLETED:
        return None
    undos = (it for it in step.run.steps.values() if it.key.startswith(f"{RETIRED}{it.id} {UNDO_KEY}"))
    return record if any((it.ended_at or 0) >= (record.ended_at or 0) for it in undos) else None


async def replace(step: StepExecutor, old: StepRow) -> Any:
    """Run a step anew in place of its outdated record. One that must not happen twice asks a person first."""
    if not step.once:
        return await step.result(None)
    await step.run.check_open()
    notice = (
        "This step ran before an earlier one was undone, and now has other arguments. It must not happen "
        "twice unasked. Answer Yes to keep what it did then, or No to run it again."
    )
    new = step.run.new_step(step.name, step.digest, effect=step.effect, once=step.once_name())
    await questions.ask_whether_it_happened(step.run, new, step.codec(), notice, in_place_of=old)
