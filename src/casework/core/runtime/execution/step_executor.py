"""Run a step: its attempts, retries and time limit, and its record."""

import asyncio
import logging
import random
from abc import ABC, abstractmethod
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, NamedTuple

from casework.core.ledger.blobs import INLINE_BYTES
from casework.core.ledger.changes import attempts
from casework.core.ledger.changes.attempts import AttemptEffects
from casework.core.ledger.rows import ExchangeRow, OutputRow, RowEdit, StepRow
from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.conversation import Message
from casework.core.model.costs import MaxCost
from casework.core.model.errors import CaseworkError, StorageError
from casework.core.model.failure import Failure
from casework.core.model.status import Status
from casework.core.model.undo import StepUndo
from casework.core.runtime.execution import questions
from casework.core.runtime.execution.attempt_state import AttemptState, current_attempt
from casework.core.runtime.execution.gate_check import GateCheck, is_held, wait_at_gate
from casework.core.runtime.execution.leased_writer import STORAGE_PAUSE
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.resource_context import ResourceContext, current_resource_context
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.thread_pool import in_thread
from casework.core.runtime.values import failures
from casework.core.runtime.values.codec import Codec

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 30.0
"""A pass waits at most this long between attempts. If a provider asks for longer, the pass ends meanwhile."""


class AttemptOutcome(NamedTuple):
    result: str | None = None
    value: Any = None
    error: BaseException | None = None
    retry_after: float | None = None
    """This is the least number of seconds until another attempt, or None if none can help."""
    held: bool = False
    """This is set if the attempt has not begun, because the gate held it back."""
    exact: str | None = None
    in_doubt: bool = False
    """The attempt failed, but it may have had an effect that must not be repeated."""


@dataclass(slots=True)
class StepExecutor(ABC):
    """A step that does something. This is the only way to a function, a tool or a model."""

    run: Pass
    name: Name
    digest: str
    effect: str | None
    retries: int
    timeout: int | None
    once: bool

    FIRST_PAUSE = 0.25

    @abstractmethod
    def codec(self) -> Codec:
        """Return the codec of the step's result."""

    @abstractmethod
    def arguments(self) -> dict[str, Any]: ...

    @abstractmethod
    async def prepare(self, step: StepRow) -> MaxCost:
        """Prepare for an attempt, and return the most that it can cost."""

    @abstractmethod
    def invoke(self, attempt_state: AttemptState) -> Awaitable[Any]: ...

    def retry_after(self, error: BaseException) -> float | None:
        return None if isinstance(error, CaseworkError) else 0

    def exchange(self, step: StepRow) -> ExchangeRow | None:
        return None

    def settings_digest(self) -> str | None:
        """Return, for a model call, a digest of all that it is made with beside its messages."""
        return None

    def restore(self, messages: list[Message]) -> None:
        """Take the messages of a recorded model call, which a replay uses in place of this one."""
        return

    def once_name(self) -> str | None:
        """Return the name under which the step is recorded as one that must not happen twice."""
        return self.name.title if self.once else None

    @property
    def has_undo(self) -> bool:
        return False

    def undo_step(self, run: Pass, name: Name, result: Any) -> "StepExecutor":
        """Return the step that undoes this one in the pass `run`, given this one's result."""
        raise NotImplementedError

    @property
    def subject(self) -> str:
        return f"The result of {self.name.title!r}"

    async def result(self, step: StepRow | None) -> Any:
        """Give the recorded result of `step`, or run it to get one."""
        run, undo = self.run, StepUndo.POSSIBLE if self.has_undo else None
        if run.stand_in is not None:
            return await run.stand_in.step(self)
        if run.replayed is not None:
            run.replayed[self.name.key] = self
        if step is None:
            await run.check_open()
            return await self.run_to_end(
                run.new_step(self.name, self.digest, effect=self.effect, once=self.once_name(), undo=undo)
            )
        if step.status == Status.FAILED:
            run.raise_failure(step)
        if is_held(run, step):
            await wait_at_gate(run, step)
        if step.status != Status.COMPLETED and step.result is not None:
            step = await GateCheck(run, self.arguments(), self.digest, MaxCost(step.estimate)).review(step)
        if step.status == Status.COMPLETED:
            with run.fatal():
                value = self.codec().load(self.subject, step.result or "null", step.exact, run.vault)
            run.mask_secrets_in(step, value)
            return value
        step = step._replace(effect=self.effect, once=self.once_name(), undo=undo)
        if step.attempts and step.status in (Status.ACTIVE, Status.CANCELLED) and self._must_not_repeat(step):
            await questions.ask_whether_it_happened(run, step, self.codec())
        return await self.run_to_end(step)

    def _must_not_repeat(self, step: StepRow) -> bool:
        return self.once or (step.error is not None and Failure.model_validate_json(step.error).in_doubt)

    async def run_to_end(self, step: StepRow) -> Any:
        """Make attempts until the step has completed or failed."""
        run = self.run
        run.calls.goes_on_anew()
        with run.supervisor.busy():
            while True:
                if step.status == Status.PENDING and step.wake_at is not None:
                    if (seconds := (step.wake_at - run.now()) / SECOND) > _LONGEST_PAUSE:
                        await run.supervisor.park(WaitReason(until=step.wake_at))
                    await run.ledger.clock.sleep(max(seconds, 0))
                await run.check_open()
                step, outcome = await self.attempt(step)
                if outcome.held or step.status == Status.AWAITING:
                    await wait_at_gate(run, step)
                if step.status == Status.COMPLETED:
                    run.mask_secrets_in(step, outcome.value)
                    return outcome.value
                if step.status == Status.ACTIVE:
                    await questions.ask_whether_it_happened(run, step, self.codec())
                if step.status == Status.FAILED:
                    run.raise_failure(step, outcome.error)

    async def attempt(self, step: StepRow) -> tuple[StepRow, AttemptOutcome]:
        run = self.run
        attempt_state = AttemptState(step, run)
        resource_context, gate_check = ResourceContext(run.ledger, run.claim.job.mission_id, {}), None
        try:
            try:
                max_cost = await self.prepare(step)
                gate_check = GateCheck(run, self.arguments(), self.digest, max_cost)
                if settings_digest := self.settings_digest():
                    step = step._replace(settings_digest=settings_digest)
                attempt_state.row = step = await gate_check.begin(step, self.exchange(step))
            except Exception as error:
                return await run.refuse(step, error), AttemptOutcome(error=error)
            if step.status != Status.ACTIVE:
                return step, AttemptOutcome(held=True)
            began = run.now()
            outcome = await self.call(attempt_state, resource_context)
            attempt_state.row = step._replace(run_time=(step.run_time or 0) + run.now() - began)
            last = outcome.retry_after is None or step.failures >= self.retries
            outputs = (
                [await self._store(attempt_state, output) for output in attempt_state.outputs] if last else []
            )
        except asyncio.CancelledError:
            if gate_check is not None:
                begun = run.steps.get(step.key, step)
                run.submit(
                    attempts.cut_off, begun, AttemptEffects(attempt_state.charges(), max_cost.reserves, None)
                ).cancel()
            raise
        step, charges = self._ended(attempt_state, outcome, last=last), attempt_state.charges()
        if charges:
            spent = sum(charge.cost or 0 for charge in charges)
            unpriced = sum(charge.cost is None for charge in charges)
            step = step._replace(cost=step.cost + spent, unpriced=step.unpriced + unpriced)
            run.spent += spent
        edits = (
            self._masked(resource_context.edits) if resource_context.edits and outcome.error is None else None
        )
        files = list(resource_context.new_files.values()) if outcome.error is None else []
        left = AttemptEffects(charges, max_cost.reserves, self.exchange(step), outputs, edits, files)
        if step.status != Status.PENDING:
            run.calls.has_finished(step.key)
        return await gate_check.end(step, left if any(left) else None), outcome

    def _ended(self, attempt_state: AttemptState, outcome: AttemptOutcome, *, last: bool) -> StepRow:
        run, step = self.run, attempt_state.row
        if outcome.error is None:
            return step._replace(
                status=Status.COMPLETED, ended_at=run.now(), result=outcome.result, exact=outcome.exact
            )
        failure = failures.describe(outcome.error, run.mask)
        failure.in_doubt = outcome.in_doubt
        step = step._replace(failures=step.failures + 1, error=failure.to_json())
        if self.once and failures.is_timeout(outcome.error):
            return step  # It stays active, as a crash would leave it, and a person is asked about it.
        if last:
            return step._replace(status=Status.FAILED, ended_at=run.now())
        run.write_line(step, attempt_state.lines + 1, f"Attempt {step.attempts} failed with {failure}")
        backoff = min(self.FIRST_PAUSE * 2 ** (step.failures - 1), _LONGEST_PAUSE) * random.uniform(0.75, 1)
        pause = max(backoff, outcome.retry_after or 0)
        return step._replace(status=Status.PENDING, wake_at=run.now() + round(pause * SECOND))

    def _masked(self, edits: dict[str, dict[str, RowEdit]]) -> dict[str, list[RowEdit]]:
        mask = self.run.mask
        return {
            name: [RowEdit(*mask.value(list(edit))) for edit in rows.values()] for name, rows in edits.items()
        }

    async def call(self, attempt_state: AttemptState, resource_context: ResourceContext) -> AttemptOutcome:
        """Run one attempt within its time limit."""
        task, limit = asyncio.current_task(), None
        current_attempt.set(attempt_state)
        current_resource_context.set(resource_context)
        try:
            if self.timeout is None:
                value = await self.invoke(attempt_state)
            else:
                time_limit = self.run.watchdog.time_limit(self.timeout / SECOND, attempt_state.seconds_queued)
                async with time_limit as limit:
                    value = await self.invoke(attempt_state)
        except BaseException as error:
            assert task is not None
            if isinstance(error, GeneratorExit) and asyncio.current_task(task.get_loop()) is not task:
                raise  # The garbage collector is closing the coroutine.
            if isinstance(error, asyncio.CancelledError) and task.cancelling():
                raise
            if limit is not None and limit.expired():
                seconds = (self.timeout or 0) / SECOND
                late = TimeoutError(f"{self.name.title!r} took longer than its timeout of {seconds:g} s.")
                return AttemptOutcome(error=late, retry_after=None if self.once else 0)
            is_unsure = self.once and failures.is_timeout(error)
            return AttemptOutcome(error=error, retry_after=None if is_unsure else self.retry_after(error))
        finally:
            attempt_state.end()
            current_attempt.set(None)
            current_resource_context.set(None)
        return self._stored(attempt_state, value)

    def _stored(self, attempt_state: AttemptState, value: Any) -> AttemptOutcome:
        run = self.run
        try:
            stored = self.codec().store(self.subject, value, run.mask, run.vault)
        except Exception as error:
            return AttemptOutcome(error=error, in_doubt=self.once or self.effect not in (None, "llm"))
        if stored.warning:
            self._warn(attempt_state, stored.warning)
        return AttemptOutcome(stored.json, stored.value, exact=stored.exact)

    def _warn(self, attempt_state: AttemptState, text: str) -> None:
        attempt_state.lines += 1
        self.run.write_line(attempt_state.row, attempt_state.lines, text)
        self.run.warn(text)

    async def _store(self, attempt_state: AttemptState, output: OutputRow) -> OutputRow:
        """Move large content to the blob store, waiting for room if there is none."""
        pause = STORAGE_PAUSE
        while output.content is not None and output.size > INLINE_BYTES:
            try:
                output = output._replace(
                    blob=await in_thread(self.run.ledger.blobs.put, output.content), content=None
                )
            except StorageError as error:
                if pause == STORAGE_PAUSE:
                    size = limits.in_units(output.size)
                    text = (
                        f"The step {self.name.title!r} has had to wait to store an output of {size}. {error}"
                    )
                    log.error("%s", text)
                    self._warn(attempt_state, text)
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, 10 * STORAGE_PAUSE)  # Each try fills what is left of the disk.
        return output
