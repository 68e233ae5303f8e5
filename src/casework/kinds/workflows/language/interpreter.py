"""Run a workflow.

All that a step does goes through a `StepBackend`, which is a real case or a test's mocks.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from casework.core.model import limits
from casework.core.model.schemas import mistyped
from casework.core.model.text import clean_title, label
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


class StepBackend(Protocol):
    async def perform(self, call: Call) -> Any: ...

    async def together(self, branches: Sequence[Branch]) -> None:
        """Run each to its end. None of them raises an `Exception`."""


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

    async def run(self) -> Any:
        for step in self._workflow.steps:
            await self._step(step, self._facts, "")
        return self._workflow.output.evaluate(self._facts)

    async def _step(self, step: Step, facts: Facts, within: str) -> None:
        """Run one step. `within` tells this round of the enclosing loops from the others."""
        if step.condition is not None and not _holds(step.condition, facts):
            return
        self.ran.add(step.id)
        run = self._once if step.each is None else self._loop
        facts["steps"][step.id] = await self._guarded(step, facts, run(step, facts, within))

    async def _guarded(self, step: Step, facts: Facts, work: Awaitable[Any]) -> Any:
        try:
            return await work
        except Exception as error:
            if not step.written.continue_on_error or isinstance(error, ExpressionFailed):
                raise
            facts["errors"][step.id] = facts["errors"][step.id] or str(error) or type(error).__name__
            return None

    async def _once(self, step: Step, facts: Facts, within: str) -> Any:
        self._visits += 1
        if not self._visits % _STEPS_PER_TURN:
            await self._pause()
        if step.written.uses is not None:
            title = clean_title(as_text(step.title.evaluate(facts))) or label(step.id) or step.id
            arguments = step.arguments.evaluate(facts)
            return await self._backend.perform(Call(step, title, step.id + within, arguments, facts))
        if step.written.parallel is None:
            for child in step.children:
                await self._step(child, facts, within)
        else:
            await self._all([partial(self._step, child, facts, within) for child in step.children])
        if step.output is not None:
            return step.output.evaluate(facts)
        return {child.id: facts["steps"][child.id] for child in step.children}

    async def _loop(self, step: Step, facts: Facts, within: str) -> list[Any]:
        assert step.each is not None
        items, name = items_of(step.each, facts), step.written.variable
        results: list[Any] = [None] * len(items)
        todo, seen = iter(enumerate(items)), Counter[str]()

        async def work() -> None:
            for index, item in todo:
                # By the item and not its position, so that it gets its own results in any order.
                seen[fingerprint := digest(item)] += 1
                own = {
                    name: item,
                    f"{name}_index": index,
                    "steps": {**facts["steps"]},
                    "errors": {**facts["errors"]},
                }
                once = self._once(
                    step, {**facts, **own}, f"@{digest(within, fingerprint, seen[fingerprint])}"
                )
                try:
                    results[index] = await self._guarded(step, facts, once)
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
            errors = [failures[number] for number in sorted(failures)]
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
