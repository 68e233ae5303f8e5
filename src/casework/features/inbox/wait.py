"""The wait for a person's answer, which `case.ask` begins."""

from typing import Any

from pydantic import BaseModel

from casework.core.ledger.queries import outputs
from casework.core.ledger.rows import QuestionRow, StepRow
from casework.core.model import ids, limits
from casework.core.model.errors import AgentError, Invalid
from casework.core.model.fields import document_field
from casework.core.model.status import Status
from casework.core.model.text import clean_title
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.questions import record_question
from casework.core.runtime.execution.waits import WaitingStep, wait_for_change
from casework.core.runtime.values import options
from casework.core.runtime.values.classes import name_of
from casework.core.runtime.values.codec import PLAIN
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.forms import form_for
from casework.core.runtime.values.options import Duration
from casework.features.inbox import store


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
                    store.expire, step, self.default, f"Nobody answered {step.title!r}"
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
        return await record_question(run, step, question, change=store.ask_assignee)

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
