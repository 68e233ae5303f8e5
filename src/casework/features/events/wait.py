"""Steps that wait for an outside event."""

import json
from typing import Any

from pydantic import BaseModel

from casework.core.ledger.rows import StepRow
from casework.core.model.errors import AgentError, Invalid, MailBounced
from casework.core.model.mail_ids import REPLY_EVENT
from casework.core.model.status import Status
from casework.core.model.text import clean, clean_title
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.waits import WaitingStep, wait_for_change
from casework.core.runtime.values import options
from casework.core.runtime.values.classes import name_of
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.forms import form_for
from casework.core.runtime.values.options import Duration
from casework.features.events import store
from casework.features.events.tables import WaitRow


class EventWait(WaitingStep):
    """One call of `case.wait_for`."""

    def __init__(
        self,
        run: Pass,
        name: Name,
        *,
        event: str,
        form: type[BaseModel] | None,
        timeout: Duration | None,
        default: Any,
    ) -> None:
        super().__init__(run, name)
        if not isinstance(event, str) or not event or event != clean_title(event):
            raise AgentError(f"The event of {name.title!r} needs a name of one short line, not {event!r}.")
        if form is not None:
            self.check_form(form)
        self.digest, self.event, self.model = digest(event), event, form
        self.timeout = None if timeout is None else options.microseconds("timeout", timeout)
        self.default = self.stored_default(form or Any, default)

    async def outcome(self, step: StepRow | None) -> Any:
        run = self.run
        if step is None or step.status in (Status.PENDING, Status.CANCELLED):
            step = await self._begin(step)
        while step.status == Status.ACTIVE:
            if step.wake_at is None or run.now() < step.wake_at:
                step = await wait_for_change(run, step)
            else:
                step = await self.time_out(store.expire, step, self.default, f"No event {self.event!r} came")
        if step.status == Status.CANCELLED:  # The case was stopped while this waited.
            await run.supervisor.park(WaitReason())
        if step.status == Status.COMPLETED:
            try:
                self._check_is_no_bounce(step.result or "null")
                return form_for(self.model or Any).load(f"The event {self.event!r}", step.result or "null")
            except (
                Invalid,
                MailBounced,
            ) as misfit:  # Nothing could check an event that came before its wait.
                await run.check_open()
                with run.supervisor.busy():
                    step = await run.save(step._replace(status=Status.FAILED, error=run.error_of(misfit)))
        run.raise_failure(step)

    def _check_is_no_bounce(self, stored: str) -> None:
        """Fail the wait for a reply that cannot come, so that no code takes a bounce for an answer."""
        if (
            self.event == REPLY_EVENT
            and isinstance(mail := json.loads(stored), dict)
            and mail.get("kind") == "bounce"
        ):
            said = clean(" ".join(str(mail.get("text") or mail.get("subject")).split()), 500)
            raise MailBounced(
                f"The mail could not be delivered. Check the address. The mail server says: {said}"
            )

    async def _begin(self, step: StepRow | None) -> StepRow:
        run = self.run
        await run.check_open()
        step = step or run.new_step(self.name, self.digest)
        wake_at = None if self.timeout is None else run.now() + self.timeout
        step = step._replace(
            status=Status.ACTIVE, attempts=step.attempts + 1, wake_at=wake_at, result=None, ended_at=None
        )
        schema = form_for(self.model or Any).schema_json
        wait = WaitRow(step.id, self.event, schema, name_of(self.model) if self.model else "")
        run.steps[step.key] = step
        with run.supervisor.busy():
            run.steps[step.key] = step = await run.write(store.await_event, step, wait)
        return step
