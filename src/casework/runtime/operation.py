"""Running a step's function: its attempts, retries and time limit, and its record."""

import asyncio
import inspect
import logging
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from casework.ledger.blobs import INLINE_BYTES
from casework.ledger.rows import OutputRow, RowEdit, StepRow
from casework.model.clock import SECOND
from casework.model.errors import AgentError, CaseworkError, StorageError
from casework.model.status import Status
from casework.runtime import failures, questions
from casework.runtime.names import Name
from casework.runtime.passes import STORAGE_PAUSE, Pass
from casework.runtime.reach import Reach, reaching
from casework.runtime.step import Tally, running
from casework.runtime.supervisor import Wait
from casework.runtime.threads import in_thread
from casework.runtime.values import result_codec

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0


class _Outcome(NamedTuple):
    result: str | None = None
    value: Any = None
    error: BaseException | None = None
    may_retry: bool = False


@dataclass(slots=True)
class Operation:
    """One call of `case.step` or `job.step`."""

    run: Pass
    name: Name
    digest: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    effect: str | None
    retries: int
    timeout: int | None
    once: bool
    estimate: int | None

    async def result(self, step: StepRow | None) -> Any:
        """Give the recorded result of `step`, or run it to get one."""
        run = self.run
        if step is None:
            await run.check_open()
            step = run.new_step(self.name, self.digest, effect=self.effect)
        elif step.status == Status.COMPLETED:
            with run.fatal():
                return result_codec(self._subject, self.function).load(self._subject, step.result or "null")
        elif step.status == Status.FAILED:
            run.raise_failure(step)
        elif step.status == Status.AWAITING:
            await run.supervisor.park(Wait(for_person=True))
        elif self.once and step.status != Status.PENDING:
            await questions.ask_whether_it_happened(run, step, result_codec(self._subject, self.function))
        with run.supervisor.busy():
            while True:
                await run.check_open()
                step, outcome = await self._attempt(step)
                if step.status == Status.COMPLETED:
                    return outcome.value
                if step.status == Status.FAILED:
                    run.raise_failure(step, outcome.error)
                pause = min(_FIRST_PAUSE * 2 ** (step.failures - 1), _LONGEST_PAUSE)
                await run.ledger.clock.sleep(pause * random.uniform(0.75, 1))

    @property
    def _subject(self) -> str:
        return f"The result of {self.name.title!r}"

    async def _attempt(self, step: StepRow) -> tuple[StepRow, _Outcome]:
        run = self.run
        step = step._replace(status=Status.ACTIVE, attempts=step.attempts + 1, error=None, ended_at=None)
        tally = Tally(step, run.agent, run.settings, run.write_line)
        reach = Reach(run.ledger, run.claim.job.mission_id, {})
        try:
            outcome = await self._through_gate(tally, reach)
            last = not outcome.may_retry or step.failures >= self.retries
            outputs = [await self._store(output) for output in tally.outputs] if last else []
        except asyncio.CancelledError:
            cut_off = step._replace(status=Status.CANCELLED, cost=step.cost + tally.spent, ended_at=run.now())
            run.save_soon(cut_off, tally.spent)
            raise
        cost, ended_at = step.cost + tally.spent, run.now() if last else None
        if outcome.error is None:
            step = step._replace(status=Status.COMPLETED, cost=cost, ended_at=ended_at, result=outcome.result)
        else:
            failure = failures.describe(outcome.error, run.mask)
            if not last:
                run.write_line(step, tally.lines + 1, f"Attempt {step.attempts} failed with {failure}")
            step = step._replace(
                status=Status.FAILED if last else Status.PENDING,
                cost=cost,
                ended_at=ended_at,
                failures=step.failures + 1,
                error=failure.to_json(),
            )
        edits = self._masked(reach.edits) if reach.edits and outcome.error is None else None
        return await run.save(step, tally.spent, outputs, edits), outcome

    def _masked(self, edits: dict[str, dict[str, RowEdit]]) -> dict[str, list[RowEdit]]:
        mask = self.run.mask
        return {
            name: [RowEdit(*mask.value(list(edit))) for edit in rows.values()] for name, rows in edits.items()
        }

    async def _through_gate(self, tally: Tally, reach: Reach) -> _Outcome:
        run = self.run
        crossing = run.crossing(tally.row, self.estimate, self.args)
        try:
            codec = result_codec(self._subject, self.function)
            await run.gate.before(crossing)
            await run.save(tally.row)
            outcome = await self._call(tally, reach)
            if outcome.error is None:
                try:
                    text, value = codec.store(self._subject, outcome.value)
                    masked = run.mask.json(text)
                    outcome = _Outcome(masked, value if masked is text else codec.load(self._subject, masked))
                except Exception as error:
                    outcome = _Outcome(error=error)
            await run.gate.after(crossing, tally.spent, outcome.result)
        except Exception as error:
            return _Outcome(error=error)
        return outcome

    async def _call(self, tally: Tally, reach: Reach) -> _Outcome:
        limit = None if self.timeout is None else asyncio.timeout(self.timeout / SECOND)
        running.set(tally)
        reaching.set(reach)
        try:
            if limit is None:
                return _Outcome(value=await self._invoke())
            async with limit:
                return _Outcome(value=await self._invoke())
        except GeneratorExit:
            raise
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling():
                raise
            if limit is not None and limit.expired():
                seconds = (self.timeout or 0) / SECOND
                late = TimeoutError(f"{self.name.title!r} took longer than its timeout of {seconds:g} s.")
                # It may have had its effect all the same.
                return _Outcome(error=late, may_retry=not self.once)
            return _Outcome(error=error, may_retry=not isinstance(error, CaseworkError))
        finally:
            tally.end()
            running.set(None)
            reaching.set(None)

    async def _invoke(self) -> Any:
        if inspect.iscoroutinefunction(self.function):
            return await self.function(*self.args)
        value = await in_thread(self.function, *self.args)
        return await value if inspect.isawaitable(value) else value

    async def _store(self, output: OutputRow) -> OutputRow:
        """Move large content to the blob store, waiting for room if there is none."""
        warned = False
        while output.content is not None and output.size > INLINE_BYTES:
            try:
                output = output._replace(
                    blob=await in_thread(self.run.ledger.blobs.put, output.content), content=None
                )
            except StorageError as error:
                if not warned:
                    log.error("%s", error)
                    warned = True
                await asyncio.sleep(STORAGE_PAUSE)
        return output


def check_function(title: str, function: object) -> None:
    if not callable(function):
        if inspect.iscoroutine(function):
            function.close()
        raise AgentError(
            f"The step {title!r} needs a function, not a {type(function).__name__}. "
            "Write step(title, function, argument), without calling the function."
        )
