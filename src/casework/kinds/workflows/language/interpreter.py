"""Run a workflow.

All that a step does goes through a `StepBackend`, which is a real case or a test's mocks.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any, NamedTuple, Protocol

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, TooLarge
from casework.core.model.schemas import mistyped
from casework.core.model.text import clean_title, count, label
from casework.core.runtime.values.digests import digest
from casework.kinds.workflows.language.formulas import ExpressionFailed, Facts, Formula
from casework.kinds.workflows.language.interpolation import Template, as_text
from casework.kinds.workflows.language.workflow import Step, Workflow

Branch = Callable[[], Awaitable[None]]

_STEPS_PER_TURN = 200
_MOST_VISITS = 10 * limits.STEPS_PER_CASE


class Call(NamedTuple):
    """One use of a tool."""

    step: Step
    title: str
    key: str
    """This key is the same in every pass, and unique within the case."""
    arguments: dict[str, Any]
    """The arguments have a mask in place of each secret."""
    facts: Facts

    def with_secrets(self, secrets: Facts) -> dict[str, Any]:
        arguments: dict[str, Any] = self.step.arguments.evaluate({**self.facts, "secrets": secrets})
        return arguments

    def undo(self, result: Any) -> "Call":
        """Return the call that undoes this one, given its result."""
        step, facts = self.step.undo, {**self.facts, "result": result}
        assert step is not None
        return Call(step, self.title, self.key, step.arguments.evaluate(facts), facts)


class StepBackend(Protocol):
    async def perform(self, call: Call) -> Any: ...

    async def together(self, branches: Sequence[Branch]) -> None:
        """Run each to its end. None of them raises an `Exception`."""

    def lock(self, key: str, step_key: str) -> AbstractAsyncContextManager[None]: ...

    def answered_by(self, call: Call) -> str | None:
        """Return the address of whoever answered a call of `human.ask`."""


class EndedWithError(CaseworkError):
    """A step with `end` has failed its case. No `on_error` catches this."""


class _Ended(Exception):
    """A step with `end` has completed its case."""

    def __init__(self, output: Any) -> None:
        self.output = output


_NEVER_CAUGHT = (ExpressionFailed, EndedWithError, _Ended)


def items_of(each: Template, facts: Facts) -> list[Any]:
    if not isinstance(items := each.evaluate(facts), list):
        assert isinstance(each, Formula)
        raise each.failure(f"{mistyped(['array'], items)}.")
    return items


class Interpreter:
    """Runs one case. `facts` are its `inputs`, `item`, `job` and `case`."""

    def __init__(self, workflow: Workflow, backend: StepBackend, facts: Facts) -> None:
        self._workflow, self._backend, self._visits = workflow, backend, 0
        self.results: dict[str, Any] = dict.fromkeys(workflow.by_id)
        self.ran: set[str] = set()
        self._facts = {**facts, "steps": self.results, "errors": self.results.copy()}
        if workflow.reads_answerers:
            self._facts["case"] = {**facts["case"], "answered_by": self.results.copy()}

    async def run(self) -> Any:
        try:
            for step in self._workflow.steps:
                await self._step(step, self._facts, "")
        except _Ended as ended:
            return ended.output
        return self._workflow.output.evaluate(self._facts)

    async def _step(self, step: Step, facts: Facts, within: str) -> None:
        """Run one step. `within` tells this round of the enclosing loops from the others."""
        if step.condition is not None and not _holds(step.condition, facts):
            return
        self.ran.add(step.id)
        run = self._each if step.each is not None else self._while if step.loop_condition else self._once
        work, may_fail = run(step, facts, within), step.written.continue_on_error or bool(step.on_error)
        facts["steps"][step.id] = await (self._guarded(step, facts, work) if may_fail else work)
        for handler in step.on_error if facts["errors"][step.id] is not None else ():
            await self._step(handler, facts, within)

    async def _guarded(self, step: Step, facts: Facts, work: Awaitable[Any]) -> Any:
        try:
            return await work
        except Exception as error:
            if isinstance(error, _NEVER_CAUGHT):
                raise
            facts["errors"][step.id] = facts["errors"][step.id] or str(error) or type(error).__name__
            return None

    async def _once(self, step: Step, facts: Facts, within: str) -> Any:
        self._visits += 1
        if not self._visits % _STEPS_PER_TURN:
            await self._pause()
        if step.lock is None:
            return await self._body(step, facts, within)
        async with self._backend.lock(as_text(step.lock.evaluate(facts)), step.id + within):
            return await self._body(step, facts, within)

    async def _body(self, step: Step, facts: Facts, within: str) -> Any:
        if step.error is not None:
            raise EndedWithError(as_text(step.error.evaluate(facts)))
        if step.written.end is not None:
            raise _Ended(step.output and step.output.evaluate(facts))
        if step.written.uses is not None:
            title = clean_title(as_text(step.title.evaluate(facts))) or label(step.id) or step.id
            call = Call(step, title, step.id + within, step.arguments.evaluate(facts), facts)
            result = await self._backend.perform(call)
            if self._workflow.reads_answerers and step.written.uses == "human.ask":
                facts["case"]["answered_by"][step.id] = self._backend.answered_by(call)
            return result
        if step.written.parallel is None:
            for child in step.children:
                await self._step(child, facts, within)
        else:
            await self._all([partial(self._step, child, facts, within) for child in step.children])
        if step.output is not None:
            return step.output.evaluate(facts)
        return {child.id: facts["steps"][child.id] for child in step.children}

    async def _while(self, step: Step, facts: Facts, within: str) -> list[Any]:
        assert step.loop_condition is not None
        results: list[Any] = []
        while True:
            own = self._for_round(
                facts, {"previous": results[-1] if results else None, "round_index": len(results)}
            )
            if not _holds(step.loop_condition, own):
                return results
            if len(results) == step.written.max_rounds:
                raise TooLarge(
                    f"The `while` of {step.id!r} is still true after {count(len(results), 'round')}. "
                    "Check it, or raise `max_rounds`."
                )
            results.append(await self._once(step, own, f"@{digest(within, len(results))}"))

    def _for_round(self, facts: Facts, variables: Facts) -> Facts:
        """Return the facts for one round of a loop, whose steps' results no other round sees."""
        own = {**facts, **variables, "steps": {**facts["steps"]}, "errors": {**facts["errors"]}}
        if self._workflow.reads_answerers:
            own["case"] = {**facts["case"], "answered_by": {**facts["case"]["answered_by"]}}
        return own

    async def _each(self, step: Step, facts: Facts, within: str) -> list[Any]:
        assert step.each is not None
        items, name = items_of(step.each, facts), step.written.variable
        results: list[Any] = [None] * len(items)
        todo, seen = iter(enumerate(items)), Counter[str]()

        async def work() -> None:
            for index, item in todo:
                # By the item and not its position, so that it gets its own results in any order.
                seen[fingerprint := digest(item)] += 1
                own = self._for_round(facts, {name: item, f"{name}_index": index})
                once = self._once(step, own, f"@{digest(within, fingerprint, seen[fingerprint])}")
                try:
                    may_fail = step.written.continue_on_error
                    results[index] = await (self._guarded(step, facts, once) if may_fail else once)
                except Exception:
                    deque(todo, maxlen=0)  # No further item begins.
                    raise

        workers = min(step.written.concurrency, len(items))
        await (self._all([work] * workers) if workers > 1 else work())
        return results

    async def _all(self, branches: Sequence[Branch]) -> None:
        """Run branches at the same time.

        After a failure the others end first, so that every pass sees the same.
        """
        failures: dict[int, Exception] = {}

        async def run(number: int) -> None:
            try:
                await branches[number]()
            except Exception as error:
                failures[number] = error

        await self._backend.together([partial(run, number) for number in range(len(branches))])
        if failures:
            errors = sorted((failures[it] for it in sorted(failures)), key=lambda it: isinstance(it, _Ended))
            raise next((it for it in errors if isinstance(it, ExpressionFailed)), errors[0])

    async def _pause(self) -> None:
        """Let the event loop do other work, since recorded and mocked steps never wait."""
        if self._visits >= _MOST_VISITS:
            raise ExpressionFailed(
                f"The loops of this case go round more than {_MOST_VISITS:,} times. Use `cases`."
            )
        await asyncio.sleep(0)


def _holds(condition: Template, facts: Facts) -> bool:
    if not isinstance(value := condition.evaluate(facts), bool):
        assert isinstance(condition, Formula)
        raise condition.failure(f"{mistyped(['boolean'], value)}. Compare it with something.")
    return value
