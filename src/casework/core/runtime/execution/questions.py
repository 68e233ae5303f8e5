"""Record a question, and ask a person whether a step that must not happen twice has happened."""

import contextlib
from collections.abc import Callable
from typing import Any, NoReturn

from casework.core.ledger.changes import questions
from casework.core.ledger.changes.undoing import RAN_BEFORE_REDO
from casework.core.ledger.rows import QuestionRow, StepRow
from casework.core.model import json_text
from casework.core.model.errors import AgentError, Invalid
from casework.core.model.failure import Failure
from casework.core.model.status import Status
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.values.codec import Codec


async def ask_whether_it_happened(
    run: Pass,
    step: StepRow,
    result: Codec,
    notice: str | None = None,
    in_place_of: StepRow | None = None,
    if_not: str = "the step runs again",
) -> NoReturn:
    """Ask a person about a step that must not happen twice, and that may have happened.

    `in_place_of` is the recorded step that this one seems to be a renamed copy of.
    """
    await run.check_open()
    failure = Failure.model_validate_json(step.error) if step.error else None
    earlier_result = in_place_of and in_place_of.result
    if failure and failure.type == RAN_BEFORE_REDO:
        earlier_result = failure.attributes["result"]
        notice = notice or (
            "This step ran before the case was redone, was not undone, and must not happen twice unasked. "
            "Answer Yes to keep what it did then, or No to run it again."
        )
    what = f"ended with {str(failure).rstrip('.')}. It" if failure else "was cut off, and it"
    notice = notice or (
        f"This step {what} must not happen twice. Check whether it took effect. "
        f"Its idempotency key is {step.id}."
    )
    if_not = "the code goes on without it" if run.calls.is_cancelled_in_doubt else if_not
    schema = _unsure_schema(result, if_not, earlier_result)
    if failure and any("Timeout" in name for name in failure.lineage):
        about = "If it did not happen and is not to run again, the step fails with its timeout."
        schema["properties"]["run_again"] = {"type": "boolean", "default": True, "description": about}
    if in_place_of is not None:
        # Both changes are queued together, so the old step explains only this one.
        run.steps[in_place_of.key] = in_place_of._replace(once=None)
        run.submit(questions.supersede, in_place_of.id).cancel()
    question = QuestionRow(step.id, "unsure", json_text.dump(schema), "", None, notice, None, run.now())
    # No timer of an earlier wait may stand in for the answer.
    await record_question(run, step._replace(wake_at=None), question, step.error)
    await run.supervisor.park(WaitReason(for_person=True))


async def record_question(
    run: Pass,
    step: StepRow,
    question: QuestionRow,
    error: str | None = None,
    change: Callable[..., None] = questions.ask,
) -> StepRow:
    """Record a step as waiting for a person, together with its question."""
    step = step._replace(status=Status.AWAITING, result=None, exact=None, error=error, ended_at=None)
    run.steps[step.key] = step
    with run.supervisor.busy():
        await run.write(change, step, question)
    return step


def _unsure_schema(result: Codec, if_not: str, earlier_result: str | None) -> dict[str, Any]:
    happened = {"type": "boolean", "title": "Did it happen?", "description": f"If not, {if_not}."}
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {"happened": happened},
        "required": ["happened"],
    }
    of_result, definitions = result.schema()
    if of_result != {"type": "null"}:
        about = {"title": "Result", "description": "If it happened: what the step would have returned."}
        schema["properties"]["result"] = of_result | about
        schema["$defs"] = definitions
        if earlier_result is not None:
            with contextlib.suppress(AgentError, Invalid):
                result.load("", earlier_result)
                schema["properties"]["result"]["default"] = json_text.parse("", earlier_result)
                return schema
    try:
        result.load("", "null")
    except AgentError:
        schema["if"] = {"properties": {"happened": {"const": True}}, "required": ["happened"]}
        schema["then"] = {"required": ["result"]}
    return schema
