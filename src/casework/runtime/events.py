"""Steps that wait for an outside event."""

from dataclasses import dataclass
from typing import Any

from casework.ledger.changes import events
from casework.ledger.rows import StepRow, WaitRow
from casework.model.errors import Invalid
from casework.model.status import Status
from casework.runtime.classes import name_of
from casework.runtime.forms import form_for
from casework.runtime.names import Name
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait


@dataclass(slots=True)
class EventWait:
    """One call of `case.wait_for`."""

    run: Pass
    name: Name
    digest: str
    event: str
    model: type | None
    timeout: int | None
    default: str | None

    async def data(self, step: StepRow | None) -> Any:
        run = self.run
        if step is None or step.status in (Status.PENDING, Status.CANCELLED):
            step = await self._begin(step)
        while step.status == Status.ACTIVE:
            if step.wake_at is None or run.now() < step.wake_at:
                step = await run.wait_on(step)
            else:
                step = await run.time_out(events.expire, step, self.default, f"No event {self.event!r} came")
        if step.status == Status.CANCELLED:  # The case was stopped while this waited.
            await run.supervisor.park(Wait())
        if step.status == Status.COMPLETED:
            try:
                return form_for(self.model or Any).load(f"The event {self.event!r}", step.result or "null")
            except Invalid as misfit:  # it came before the wait, so nothing could check it
                await run.check_open()
                with run.supervisor.busy():
                    step = await run.save(step._replace(status=Status.FAILED, error=run.error_of(misfit)))
        run.raise_failure(step)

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
            run.steps[step.key] = step = await run.write(events.await_event, step, wait)
        return step
