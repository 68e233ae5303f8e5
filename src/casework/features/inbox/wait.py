"""The wait for a person's answer, which `case.ask` and `case.approve` begin."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from casework.core.ledger.queries import files, outputs
from casework.core.ledger.rows import QuestionRow, StepRow
from casework.core.model import ids, json_text, limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import AgentError, Invalid
from casework.core.model.fields import document_field
from casework.core.model.records import Terms
from casework.core.model.status import Status
from casework.core.model.text import clean_title, is_email, suggest
from casework.core.runtime.api.case import People
from casework.core.runtime.api.inputs import Approval, File
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.questions import record_question
from casework.core.runtime.execution.waits import WaitingStep, wait_for_change
from casework.core.runtime.project.versions import version_in
from casework.core.runtime.values import options
from casework.core.runtime.values.classes import name_of
from casework.core.runtime.values.codec import PLAIN
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.forms import form_for
from casework.core.runtime.values.options import Duration
from casework.features.approvals.models import APPROVAL_FORM, names_in
from casework.features.inbox import store
from casework.features.inbox.deputy import Asking, Deputy
from casework.features.inbox.links import new_link

_REMIND_OUTSIDERS = timedelta(days=3)


class Question(WaitingStep):
    """One call of `case.ask`."""

    kind = "question"

    def __init__(
        self,
        run: Pass,
        name: Name,
        *,
        form: type[BaseModel],
        show: Any,
        document: str | File | None,
        assignee: str | None,
        due: Duration | None,
        timeout: Duration | None,
        default: Any = None,
        initial: Any = None,
        outside: str | None = None,
        by: People = None,
        exclude: People = None,
        remind: Duration | None = None,
        escalate_after: Duration | None = None,
        escalate_to: People = None,
    ) -> None:
        super().__init__(run, name)
        self.check_form(form)
        self.digest, self.model, self.show, self.document = (
            digest(show),
            form,
            show,
            document.file_id if isinstance(document, File) else document,
        )
        self.assignee = None if assignee is None else clean_title(assignee).lower()
        self.timeout = None if timeout is None else options.microseconds("timeout", timeout)
        self.default = self.stored_default(form, default)
        self.due = None if due is None else options.microseconds("due", due)
        self.initial = initial
        self.terms = Terms(
            by=[] if by is None else [names_in("by", by)],
            exclude=names_in("exclude", exclude),
            escalate_to=names_in("escalate_to", escalate_to),
        )
        if (escalate_after is None) != (not self.terms.escalate_to):
            raise AgentError(f"{name.title!r} needs both `escalate_after` and `escalate_to`, or neither.")
        self.escalate_after = (
            None if escalate_after is None else options.microseconds("escalate_after", escalate_after)
        )
        self.outside = None if outside is None else self._checked_address(outside)
        if remind is None and outside is not None:
            remind = _REMIND_OUTSIDERS
        self.remind = None if remind is None else options.microseconds("remind", remind)
        if self.remind is not None and self.remind < SECOND:
            raise AgentError(
                f"`remind` of {name.title!r} is the time between reminders, and at least a second."
            )

    def _checked_address(self, outside: str) -> str:
        if not (isinstance(outside, str) and is_email(address := outside.strip().lower())):
            raise AgentError(
                f"`outside` of {self.name.title!r} takes one email address, not {outside!r:.80}."
            )
        if address in self.terms.exclude:
            raise AgentError(f"{self.name.title!r} both asks and excludes {address}.")
        return address

    def form_to_store(self) -> tuple[str, str]:
        """Return the form's schema as JSON, and the name of its class."""
        return form_for(self.model).schema_json, name_of(self.model)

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
            self.kind,
            *self.form_to_store(),
            run.mask.json(show),
            notice,
            self.assignee,
            now,
            due_at=step.wake_at if self.due is None else now + self.due,
            document_id=self.document,
            terms=self.terms.to_json(),
            initial=self.stored_initial(),
            version=version_in(run.agent.code_version, run.steps.values()),
            remind_every=self.remind,
            remind_at=None if self.remind is None else now + self.remind,
            escalate_at=None if self.escalate_after is None else now + self.escalate_after,
        )
        if self.outside is not None:
            question = question._replace(outside=self.outside, **new_link(run.vault, now, question.due_at))
        change: Asking = store.ask_assignee
        for deputy in run.ledger.extensions.all(Deputy) if question.initial is not None else ():
            with run.supervisor.busy():
                change = await deputy.asking(run, step, question, change)
        try:
            return await record_question(run, step._replace(answered_by=None), question, change=change)
        except AgentError as unanswerable:
            with run.supervisor.busy():
                return await run.refuse(step, unanswerable)

    def stored_initial(self) -> str | None:
        """Return the JSON of the values that the form begins with. They need not be complete or valid."""
        if self.initial is None:
            return None
        subject, known = (
            f"`initial` of {self.name.title!r}",
            form_for(self.model).schema.get("properties", {}),
        )
        if not isinstance(self.initial, BaseModel | Mapping):
            raise AgentError(f"{subject} must be a model or a mapping, not a {type(self.initial).__name__}.")
        values = to_jsonable_python(self.initial, by_alias=True, inf_nan_mode="null")
        if isinstance(self.initial, Mapping) and (unknown := sorted(values.keys() - known.keys())):
            raise AgentError(
                f"{subject} has {unknown[0]!r}, which its form does not. {suggest(unknown[0], known)}"
            )
        return PLAIN.store(subject, {it: values[it] for it in known if it in values}, self.run.mask).json

    async def _check_document(self) -> None:
        title, editable = self.name.title, document_field(form_for(self.model).schema)
        if self.document is None:
            if editable is not None and editable.required:
                raise AgentError(f"The form of {title!r} has a Document. Give its output's id as document=.")
            return
        job = self.run.claim.job
        if not (
            isinstance(self.document, str)
            and (ids.is_file(self.document) or ids.job_of(self.document) == job.id)
        ):
            raise AgentError(
                f"document= of {title!r} takes a File, or an id that add_output gave in this job."
            )
        with self.run.supervisor.busy():
            output = await (
                self.run.read(files.one, self.document, "", [job.mission_id])
                if ids.is_file(self.document)
                else self.run.read(outputs.summary, self.document)
            )
        if editable is not None:
            if not output.media_type.startswith(("text/", "application/json")):
                raise AgentError(
                    f"Only text can be edited, and the document of {title!r} is {output.media_type}."
                )
            limits.check_size("A document to edit", output.size, limits.DOCUMENT_BYTES, "Review it in parts.")


class ApprovalQuestion(Question):
    """One call of `case.approve`."""

    kind = "approval"

    def __init__(self, run: Pass, name: Name, *, approvals: int, **given: Any) -> None:
        super().__init__(run, name, form=Approval, **given)
        self.terms.approvals = options.whole("approvals", approvals, 1, limits.APPROVALS)

    def form_to_store(self) -> tuple[str, str]:
        return json_text.dump(APPROVAL_FORM), ""
