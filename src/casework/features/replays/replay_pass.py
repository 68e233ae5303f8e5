"""A pass that runs a past case in memory. Nothing that it does reaches the case's own record."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from casework.core.ledger.changes import attempts
from casework.core.ledger.changes.attempts import AttemptEffects, RulesChanged
from casework.core.ledger.hooks import GateRequest
from casework.core.ledger.queries.common import value
from casework.core.ledger.rows import OutputRow, StepRow
from casework.core.model import ids, json_text
from casework.core.model.errors import CaseworkError
from casework.core.model.status import Status
from casework.core.runtime.execution import case_updates, timers
from casework.core.runtime.execution.gate import Gate
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.watchdog import Watchdog
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.workspace.workspace import Workspace
from casework.features.replays import store
from casework.features.replays.models import Divergence
from casework.features.replays.recording import PaidCall, Recording
from casework.features.replays.store import Hold
from casework.features.rules.models import Ruling

T = TypeVar("T")

_SLEEPS_TO_SKIP = 1_000
_WAIT_FOR_ROOM = 0.1


@dataclass
class ReplayContext:
    """What the cases of one replay share, while one process works on it."""

    workspace: Workspace
    registry: AgentRegistry
    agent: AgentDefinition
    hold: Hold
    gate: Gate
    model: str | None
    rerun: list[str]
    watchdog: Watchdog = field(default_factory=Watchdog)
    attempts_in_flight: int = 0
    reserving: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Attempts reserve one at a time, so that each knows whether others are in flight."""


class ReplayPass(Pass):
    """Drops every change of the ledger. Only an attempt that runs for real is counted, for the replay."""

    def __init__(self, replay: ReplayContext, recording: Recording) -> None:
        workspace = replay.workspace
        super().__init__(
            workspace.ledger, replay.gate, workspace.vault, replay.registry, recording.claim, replay.watchdog
        )
        self.agent, self.replay, self.recording = replay.agent, replay, recording
        self.divergences: list[Divergence] = []
        self.refusal: str | None = None
        """This says why a budget did not let the case go on."""
        self.outputs: dict[str, OutputRow] = {}
        self._reserved: dict[str, GateRequest] = {}
        self._step_count = max(
            [self._step_count, *(ids.number_of(it.step.id) for it in recording.paid_calls)]
        )
        # The code begins with the title and the metadata that it began with at the time.
        self.steps.update((it.key, it) for it in recording.steps)
        case_updates.rewind(self)
        self.steps.clear()
        # Races end as they did. A timer that had not run out gets its whole time again.
        self.calls.load(it for it in recording.calls if it.due_at is None or it.position is not None)
        self.calls.sleeps_to_skip = _SLEEPS_TO_SKIP

    def submit(self, change: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        handlers: dict[object, Callable[..., Any]] = {
            attempts.begin: self._begin,
            attempts.end: self._end,
            attempts.cut_off: self._end,
        }
        if change not in handlers:
            dropped: asyncio.Future[Any] = self._loop.create_future()
            dropped.set_result(None)
            return dropped
        with timers.unrecorded():
            return asyncio.shield(handlers[change](*args))

    async def _begin(self, step: StepRow, request: GateRequest) -> StepRow | RulesChanged:
        replay, held = self.replay, step._replace(status=Status.AWAITING)
        if self._is_held_by_rule(step, request.ruling):
            return held
        call = store.Attempt(replay.hold, self.claim.lease.case_id, step.key, request.max_cost)
        rules = self.claim.job.mission_id, request.rules_revision
        while not self.supervisor.closed:
            async with replay.reserving:
                try:
                    answer = await self.ledger.write_patiently(
                        store.reserve, call, *rules, replay.attempts_in_flight > 0
                    )
                except CaseworkError as error:
                    self.refusal = str(error)
                    break
                replay.attempts_in_flight += answer is True
            if isinstance(answer, RulesChanged):
                return answer
            if answer:
                self._reserved[step.key] = request
                if not self.supervisor.closed:
                    return step
                await self._end(step, None)
            await asyncio.sleep(_WAIT_FOR_ROOM)
        return held

    async def _end(self, step: StepRow, left: AttemptEffects | None, ruling: object | None = None) -> StepRow:
        if (request := self._reserved.pop(step.key, None)) is None:
            return step
        left, paid = left or AttemptEffects([], False, None), None
        self.outputs |= {it.id: it for it in left.outputs or ()}
        if step.status == Status.COMPLETED and left.exchange is not None:
            self.recording.paid_calls.append(PaidCall(step, left.exchange.messages))
            paid = json_text.dump(self.recording.paid_calls)
        call = store.Attempt(self.replay.hold, self.claim.lease.case_id, step.key, request.max_cost)
        try:
            await self.ledger.write_patiently(store.settle, call, left, self.claim.job.mission_id, paid)
        finally:
            self.replay.attempts_in_flight -= 1
        return step._replace(status=Status.AWAITING) if self._is_held_by_rule(step, ruling) else step

    def release_reservations(self) -> None:
        """Give back what was reserved for attempts that were cancelled before they heard of it."""
        for key, request in self._reserved.items():
            call = store.Attempt(self.replay.hold, self.claim.lease.case_id, key, request.max_cost)
            self.ledger.write_patiently(
                store.settle, call, AttemptEffects([], False, None), "", None
            ).cancel()
        self.replay.attempts_in_flight -= len(self._reserved)
        self._reserved.clear()

    def _is_held_by_rule(self, step: StepRow, ruling: object | None) -> bool:
        if not isinstance(ruling, Ruling) or ruling.decision == "allow":
            return False
        reason = (
            f"The rule {ruling.matches[0].rule.name!r} would {ruling.decision} it, and a replay asks nobody."
        )
        self.divergences.append(
            Divergence(step=step.title, reason=reason, effect=step.effect, arguments=value(step.arguments))
        )
        return True
