"""Keep long passes in memory for a short wait, so that a loop does not replay all its turns at each turn.

This is only a cache. The ledger has the case as waiting, any runner may claim it, and a pass that is dropped
is replayed as usual.
"""

import asyncio
from dataclasses import dataclass, field

from casework.core.ledger.changes.claims import Claim
from casework.core.model import ids
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.project.registry import AgentRegistry


@dataclass
class KeptPasses:
    capacity: int = 1_000
    """When more passes than this are kept, the one that has waited longest is dropped."""
    least_calls: int = 20
    """A pass with fewer calls is cheap to replay. It is kept only if it is a job's, waiting for its cases."""
    seconds: float = 60
    """A pass is dropped after this long, since its code may hold a lock or a connection."""
    _passes: dict[str, tuple[Pass, asyncio.TimerHandle]] = field(default_factory=dict, init=False)

    def wants(self, run: Pass, waits: list[WaitReason]) -> bool:
        """Return whether a pass that has come to rest is worth keeping, and could go on where it is."""
        is_job_waiting_for_cases = ids.is_root(run.claim.lease.case_id) and set(waits) == {WaitReason()}
        is_worth_it = is_job_waiting_for_cases or run.calls.count >= self.least_calls
        return self.capacity > 0 and is_worth_it and run.can_resume

    def keep(self, run: Pass) -> None:
        self._drop(case_id := run.claim.lease.case_id)
        self._passes[case_id] = run, asyncio.get_running_loop().call_later(self.seconds, self._drop, case_id)
        if len(self._passes) > self.capacity:
            self._drop(next(iter(self._passes)))

    def take(self, claim: Claim, registry: AgentRegistry) -> Pass | None:
        """Return the kept pass of a claimed case, unless its code or its records may have changed since."""
        if (run := self._remove(claim.lease.case_id)) is None:
            return None
        is_next_pass = claim.lease.epoch == run.claim.lease.epoch + 1
        if (
            is_next_pass
            and not claim.is_undoing
            and claim.job.round == run.claim.job.round
            and run.registry is registry
        ):
            run.take_claim(claim)
            return run
        run.unwind()
        return None

    def clear(self) -> None:
        for case_id in list(self._passes):
            self._drop(case_id)

    def _drop(self, case_id: str) -> None:
        if run := self._remove(case_id):
            run.unwind()

    def _remove(self, case_id: str) -> Pass | None:
        if case_id not in self._passes:
            return None
        run, timer = self._passes.pop(case_id)
        timer.cancel()
        return run
