"""The two steps of `case.lock`."""

import asyncio
from collections.abc import Callable
from functools import partial

from casework.core.ledger.rows import StepRow
from casework.core.model.errors import Deadlock
from casework.core.model.status import Status
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.waits import WaitingStep, wait_for_change
from casework.core.runtime.values.digests import digest
from casework.features.locks import store


class LockStep(WaitingStep):
    """Waits for a lock, and returns its own step's id with a function that gives the lock up."""

    only_passes_time = True

    def __init__(self, run: Pass, name: Name, *, locked: str) -> None:
        super().__init__(run, name)
        self._key, self.digest = run.mask.text(locked), digest(locked)

    async def outcome(self, step: StepRow | None) -> tuple[str, Callable[[], None]]:
        run = self.run
        if step is None:
            await run.check_open()
            step = run.new_step(self.name, self.digest)
        try:
            if step.status in (Status.PENDING, Status.CANCELLED):
                step = await self._join_the_line(step)
            while step.status == Status.ACTIVE:
                step = await wait_for_change(run, step)
        except asyncio.CancelledError:
            if not run.supervisor.closed:
                self._give_up(step.id)
            raise
        if step.status == Status.FAILED:
            run.raise_failure(step)
        if step.status == Status.CANCELLED:  # The case was stopped while this waited.
            await run.supervisor.park(WaitReason())
        return step.id, partial(self._give_up, step.id)

    def _give_up(self, step_id: str) -> None:
        self.run.submit(store.give_up, step_id).cancel()

    async def _join_the_line(self, step: StepRow) -> StepRow:
        run = self.run
        await run.check_open()
        run.steps[step.key] = step
        with run.supervisor.busy():
            try:
                run.steps[step.key] = step = await run.write(store.acquire, step, self._key)
            except Deadlock as error:
                failed = step._replace(status=Status.FAILED, error=run.error_of(error), ended_at=run.now())
                step = await run.save(failed)
        return step


class UnlockStep(WaitingStep):
    only_passes_time = True

    def __init__(self, run: Pass, name: Name, *, lock_step_id: str) -> None:
        super().__init__(run, name)
        self._lock_step_id = lock_step_id

    async def outcome(self, step: StepRow | None) -> None:
        run = self.run
        if step is None or step.status != Status.COMPLETED:
            await run.check_open()
            step = (step or run.new_step(self.name, ""))._replace(
                status=Status.COMPLETED, attempts=1, ended_at=run.now()
            )
            run.steps[step.key] = step
            with run.supervisor.busy():
                await run.write(store.release, step, self._lock_step_id)
