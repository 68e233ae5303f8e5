"""Steps that wait for a person."""

from dataclasses import dataclass
from typing import Any, NoReturn

from casework.ledger.changes import questions
from casework.ledger.queries import outputs
from casework.ledger.rows import QuestionRow, StepRow
from casework.model import ids, json_text, limits
from casework.model.errors import AgentError, Invalid
from casework.model.fields import document_field
from casework.model.status import Status
from casework.runtime.classes import name_of
from casework.runtime.forms import form_for
from casework.runtime.names import Name
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait
from casework.runtime.values import PLAIN, Codec


@dataclass(slots=True)
class Question:
    """One call of `case.ask`."""

    run: Pass
    name: Name
    digest: str
    model: type
    show: Any
    assignee: str | None
    timeout: int | None
    default: str | None
    due: int | None
    document: str | None

    async def answer(self, step: StepRow | None) -> Any:
        run, notice = self.run, None
        if step is not None and step.status == Status.AWAITING:
            step = await self._wait(step)
        if step is not None and step.status == Status.FAILED:
            run.raise_failure(step)
        if step is not None and step.status == Status.COMPLETED:
            try:
                return form_for(self.model).load("The earlier answer", step.result or "null")
            except Invalid as misfit:
                notice = f"This is asked again because its form has changed. {misfit}"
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
        await _ask(run, step, question)

    async def _wait(self, step: StepRow) -> StepRow:
        """Returns only once the time to answer is up."""
        run = self.run
        if step.wake_at is None or run.now() < step.wake_at:
            await run.supervisor.park(Wait(for_person=True, until=step.wake_at))
        return await run.time_out(questions.expire, step, self.default, f"Nobody answered {step.title!r}")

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


async def ask_whether_it_happened(run: Pass, step: StepRow, result: Codec) -> NoReturn:
    """For a step with `once=True` that was cut off."""
    await run.check_open()
    notice = (
        "This step was cut off, and it must not happen twice. Check whether it took effect. "
        f"Its idempotency key is {step.id}."
    )
    schema = json_text.dump(_unsure_schema(result))
    step = step._replace(wake_at=None)  # no timer of an earlier wait may stand in for the answer
    await _ask(run, step, QuestionRow(step.id, "unsure", schema, "", None, notice, None, run.now()))


async def _ask(run: Pass, step: StepRow, question: QuestionRow) -> NoReturn:
    run.steps[step.key] = step = step._replace(status=Status.AWAITING, result=None, error=None, ended_at=None)
    with run.supervisor.busy():
        await run.write(questions.ask, step, question)
    await run.supervisor.park(Wait(for_person=True, until=step.wake_at))


def _unsure_schema(result: Codec) -> dict[str, Any]:
    happened = {"type": "boolean", "title": "Did it happen?", "description": "If not, the step runs again."}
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
    try:
        result.load("", "null")
    except AgentError:
        schema["if"] = {"properties": {"happened": {"const": True}}, "required": ["happened"]}
        schema["then"] = {"required": ["result"]}
    return schema
