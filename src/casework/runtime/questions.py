"""Steps that wait for a person."""

import contextlib
from collections.abc import Callable
from typing import Any, NoReturn

from pydantic import BaseModel

from casework.ledger.changes import questions
from casework.ledger.queries import outputs
from casework.ledger.rows import QuestionRow, StepRow
from casework.model import ids, json_text, limits
from casework.model.errors import AgentError, Invalid
from casework.model.failure import Failure
from casework.model.fields import document_field
from casework.model.status import Status
from casework.model.text import clean_title
from casework.runtime import options
from casework.runtime.classes import name_of
from casework.runtime.digests import digest
from casework.runtime.forms import form_for
from casework.runtime.names import Name
from casework.runtime.options import Duration
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait
from casework.runtime.values import PLAIN, Codec
from casework.runtime.waits import WaitingStep, wait_for_change


class Question(WaitingStep):
    """One call of `case.ask`."""

    def __init__(
        self,
        run: Pass,
        name: Name,
        *,
        form: type[BaseModel],
        show: Any,
        document: str | None,
        assignee: str | None,
        due: Duration | None,
        timeout: Duration | None,
        default: Any,
    ) -> None:
        super().__init__(run, name)
        self.check_form(form)
        self.digest, self.model, self.show, self.document = digest(show), form, show, document
        self.assignee = None if assignee is None else clean_title(assignee).lower()
        self.timeout = None if timeout is None else options.microseconds("timeout", timeout)
        self.default = self.stored_default(form, default)
        self.due = None if due is None else options.microseconds("due", due)

    async def outcome(self, step: StepRow | None) -> Any:
        run, notice = self.run, None
        while True:
            if step is None or step.status in (Status.PENDING, Status.CANCELLED) or notice:
                step, notice = await self._ask(step, notice), None
            elif step.status == Status.FAILED:
                run.raise_failure(step)
            elif step.status == Status.COMPLETED:
                try:
                    return form_for(self.model).load("The earlier answer", step.result or "null")
                except Invalid as misfit:
                    notice = f"This is asked again because its form has changed. {misfit}"
            elif step.wake_at is None or run.now() < step.wake_at:
                step = await wait_for_change(run, step, for_person=True)
            else:
                step = await self.time_out(
                    questions.expire, step, self.default, f"Nobody answered {step.title!r}"
                )

    async def _ask(self, step: StepRow | None, notice: str | None) -> StepRow:
        run = self.run
        await run.check_open()
        await self._check_document()
        show, now = PLAIN.store(f"`show` of {self.name.title!r}", self.show)[0], run.now()
        step = step or run.new_step(self.name, self.digest)
        step = step._replace(
            attempts=step.attempts + 1, wake_at=None if self.timeout is None else now + self.timeout
        )
        question = QuestionRow(
            step.id,
            "question",
            form_for(self.model).schema_json,
            name_of(self.model),
            run.mask.json(show),
            notice,
            self.assignee,
            now,
            due_at=step.wake_at if self.due is None else now + self.due,
            document_id=self.document,
        )
        return await record_question(run, step, question, change=questions.ask_assignee)

    async def _check_document(self) -> None:
        title, editable = self.name.title, document_field(form_for(self.model).schema)
        if self.document is None:
            if editable is not None and editable.required:
                raise AgentError(f"The form of {title!r} has a Document. Give its output's id as document=.")
            return
        if not (isinstance(self.document, str) and ids.job_of(self.document) == self.run.claim.job.id):
            raise AgentError(f"document= of {title!r} takes an id that add_output gave in this job.")
        with self.run.supervisor.busy():
            output = await self.run.read(outputs.summary, self.document)
        if editable is not None:
            if not output.media_type.startswith(("text/", "application/json")):
                raise AgentError(
                    f"Only text can be edited, and the document of {title!r} is {output.media_type}."
                )
            limits.check_size("A document to edit", output.size, limits.DOCUMENT_BYTES, "Review it in parts.")


async def ask_whether_it_happened(
    run: Pass, step: StepRow, result: Codec, notice: str | None = None, in_place_of: StepRow | None = None
) -> NoReturn:
    """Ask a person about a step that must not happen twice, and that may have happened.

    `in_place_of` is the recorded step that this one seems to be a renamed copy of.
    """
    await run.check_open()
    failure = Failure.model_validate_json(step.error) if step.error else None
    what = f"ended with {str(failure).rstrip('.')}. It" if failure else "was cut off, and it"
    notice = notice or (
        f"This step {what} must not happen twice. Check whether it took effect. "
        f"Its idempotency key is {step.id}."
    )
    if_not = "the code goes on without it" if run.calls.is_cancelled_in_doubt else "the step runs again"
    schema = _unsure_schema(result, if_not, in_place_of and in_place_of.result)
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
    await run.supervisor.park(Wait(for_person=True))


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
