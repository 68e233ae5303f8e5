"""Take a step through the gate, which applies rules and budgets before the step and rules after it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NoReturn

from casework.core.ledger.changes import attempts
from casework.core.ledger.changes.attempts import AttemptEffects, RulesChanged
from casework.core.ledger.hooks import GateRequest
from casework.core.ledger.rows import ExchangeRow, StepRow
from casework.core.model import ids
from casework.core.model.arguments import plain_arguments, to_keep
from casework.core.model.clock import SECOND
from casework.core.model.costs import MaxCost
from casework.core.model.status import Status
from casework.core.runtime.execution.facts import Facts, RuleContext
from casework.core.runtime.execution.gate import Rulebook
from casework.core.runtime.execution.leased_writer import retry_while_storage_fails
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason

_LOOK_AGAIN = 60 * SECOND
"""A step that waits behind others' reservations tries again after this long.

It is woken sooner, unless the step ahead of it was paused.
"""
_STALE_SECONDS = 8
"""If the gate took this long to answer, the lease is checked again. The process may have been frozen
meanwhile, for long enough that its job has moved.
"""


class GateCheck:
    """Takes one attempt through the gate.

    `digest` stands for the real arguments, also where rules see a mask.
    """

    __slots__ = ("_arguments", "_digest", "_rulebook", "_run", "max_cost")

    def __init__(self, run: Pass, arguments: dict[str, Any], digest: str, max_cost: MaxCost) -> None:
        self._run, self._digest, self.max_cost = run, digest, max_cost
        self._arguments: dict[str, Any] = run.mask.value(plain_arguments(arguments))
        self._rulebook = run.gate.known(run.claim.job.mission_id)

    async def begin(
        self,
        step: StepRow,
        exchange: ExchangeRow | None = None,
        change: Callable[..., StepRow | RulesChanged] = attempts.begin,
        *more: Any,
    ) -> StepRow:
        """Ask to begin the attempt. Return the step as it is recorded, which is `active` if it may run."""
        run, was = self._run, step.status if step.key in self._run.steps else None
        step = step._replace(
            status=Status.ACTIVE,
            attempts=step.attempts + 1,
            started_at=step.started_at if step.attempts and step.failures else run.now(),
            ended_at=None,
            wake_at=None,
            error=None,
            answered_by=None,
            arguments=to_keep(self._arguments),
            estimate=self.max_cost.cost,
        )
        rulebook = self._rulebook or await self._load_rulebook()
        while True:
            self._rulebook = rulebook
            gate_request = GateRequest(
                rulebook.revision, self._judge(rulebook, "before", step), self.max_cost, was, exchange
            )
            run.steps[step.key] = step
            asked_at, recorded = time.monotonic(), await run.write(change, step, gate_request, *more)
            if time.monotonic() - asked_at > _STALE_SECONDS:
                await run.write(attempts.confirm_lease)
            if not isinstance(recorded, RulesChanged):
                return self._note(recorded)
            rulebook = await self._load_rulebook(outdated=rulebook)

    async def end(self, step: StepRow, left: AttemptEffects | None) -> StepRow:
        """Record the end of the attempt, and return the step as it is recorded.

        A rule may hold back one that has completed.
        """
        run, ruling = self._run, None
        if step.status == Status.COMPLETED:
            ruling = self._judge(self._rulebook or await self._load_rulebook(), "after", step)
        run.steps[step.key] = step
        return self._note(await run.write(attempts.end, step, left, ruling))

    async def review(self, step: StepRow) -> StepRow:
        """Complete a step that has its result, if the rules as they are now let it."""
        run = self._run
        await run.check_open()
        with run.supervisor.busy():
            self._rulebook = await self._load_rulebook(outdated=self._rulebook)
            step = await self.end(
                step._replace(status=Status.COMPLETED, error=None, ended_at=run.now()), None
            )
        return step if step.status == Status.COMPLETED else await wait_at_gate(run, step)

    def _note(self, step: StepRow) -> StepRow:
        run = self._run
        run.steps[step.key] = step
        if step.status != Status.ACTIVE:
            run.progressed.set()
        if step.status == Status.CANCELLED:  # A rule has ended the case.
            run.abandon()
            raise asyncio.CancelledError
        return step

    def _judge(self, rulebook: Rulebook, phase: str, step: StepRow) -> object | None:
        if phase not in rulebook.phases:
            return None
        run, estimate = self._run, None if self.max_cost.unpriced else step.estimate or 0
        known = Facts(
            self._rule_context(rulebook),
            step.title,
            step.effect,
            self._arguments,
            estimate,
            run.spent,
            None if step.unpriced else step.cost,
            step.result or "null",
        )
        return rulebook.judge(phase, known, step, self._digest)

    def _rule_context(self, rulebook: Rulebook) -> RuleContext:
        """Return what rules can read of the case, its job and its mission. The steps of a pass share it."""
        run, claim, job = self._run, self._run.claim, self._run.claim.job
        if run.rule_context is None or run.rule_context[0] is not rulebook:
            mission = job.mission_id, rulebook.mission_name, rulebook.mission_metadata
            item = "null" if ids.is_root(claim.lease.case_id) else claim.input
            case = claim.lease.case_id, claim.title, claim.lane, claim.metadata, item
            run.rule_context = rulebook, RuleContext(*mission, job.title, job.agent, job.started_by, *case)
        return run.rule_context[1]

    async def _load_rulebook(self, outdated: Rulebook | None = None) -> Rulebook:
        return await retry_while_storage_fails(self._run.gate.load, self._run.claim.job.mission_id, outdated)


def is_held(run: Pass, step: StepRow) -> bool:
    """Return whether a step still waits for a person.

    One that waits for a budget goes on when a new period begins.
    """
    return step.status == Status.AWAITING and (step.wake_at is None or run.now() < step.wake_at)


async def wait_at_gate(run: Pass, step: StepRow) -> NoReturn:
    if step.status == Status.AWAITING:
        await run.supervisor.park(WaitReason(for_person=True, until=step.wake_at))
    await run.supervisor.park(WaitReason(until=run.now() + _LOOK_AGAIN))
