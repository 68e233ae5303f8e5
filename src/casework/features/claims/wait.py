"""The step of `case.claim`."""

from casework.core.ledger.rows import StepRow
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.waits import WaitingStep
from casework.core.runtime.values.digests import digest
from casework.features.claims import store


class ClaimStep(WaitingStep):
    def __init__(self, run: Pass, name: Name, *, claimed: str) -> None:
        super().__init__(run, name)
        self._key, self.digest = run.mask.text(claimed), digest(claimed)

    async def outcome(self, step: StepRow | None) -> bool:
        run = self.run
        if step is None:
            await run.check_open()
            with run.supervisor.busy():
                step = await run.write(
                    store.claim, run.new_step(self.name, self.digest, attempts=1), self._key
                )
            run.steps[step.key] = step
        return step.result == "true"
