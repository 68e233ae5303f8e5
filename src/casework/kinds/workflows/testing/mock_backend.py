"""Run a workflow on mocks: the real interpreter, and no effect."""

import asyncio
import contextlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from casework.core.model import limits
from casework.core.model.clock import iso_text
from casework.core.model.errors import CaseworkError, DelegationFailed, Invalid, TooLarge
from casework.core.model.schema_forms import values_of
from casework.core.model.text import count
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.values.codec import PLAIN
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.format import Mock
from casework.kinds.workflows.language.interpolation import as_text
from casework.kinds.workflows.language.interpreter import Branch, Call, Interpreter, items_of
from casework.kinds.workflows.language.workflow import Workflow
from casework.tools.tool import CatalogTool

Mocks = Mapping[str, Mock | list[Mock]]

_START = datetime(2030, 1, 1, tzinfo=UTC)
_ANY_SECRET = defaultdict[str, str](lambda: "https://secret.invalid")
"""A test gets this for every secret, since it passes both for a token and for an address."""


class BadMock(BaseException):
    """The test cannot go on. It is no `Exception`, so that no step can go on after it."""


@dataclass
class MockOutcome:
    """How a run on mocks has ended, in the terms in which a job would end."""

    status: str = "completed"
    output: Any = None
    errors: list[str] = field(default_factory=list)
    """These are the errors of the run itself, or of each case that failed."""
    inputs: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    """These are the results of the last case's steps."""


class MockBackend:
    """Runs the steps of one test on its mocks.

    A step of a sub-workflow is named by the id of the step that runs it, a dot, and its own id.
    """

    def __init__(
        self, environment: WorkflowEnvironment, mocks: Mocks, started_at: datetime | None = None
    ) -> None:
        self._environment, self._mocks, self._started_at = environment, mocks, iso_text(started_at or _START)
        self.ran: set[str] = set()
        self.calls: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._used, self._outer, self._steps = Counter[str](), "", 0
        self.undone: list[str] = []
        self._to_undo: list[tuple[Call, Any]] = []
        self._answerers: dict[str, str | None] = {}

    async def run(self, workflow: Workflow, inputs: Any, items: list[Any] | None = None) -> MockOutcome:
        plan, job = workflow.cases, {"id": "job", "title": workflow.title, "started_at": self._started_at}
        try:
            facts: dict[str, Any] = {"inputs": accepted_inputs(workflow, inputs), "job": job}
            items = [None] if plan is None else items_of(plan.each, facts) if items is None else items
            titles = [self._title(workflow, facts | {"item": item}) for item in items]
        except CaseworkError as error:
            return MockOutcome("failed", errors=[str(error)])
        outcome, outputs = MockOutcome(inputs=facts["inputs"]), []
        for index, (item, title) in enumerate(zip(items, titles, strict=True)):
            case = {"id": f"case-{index + 1}", "title": title, "index": index}
            outputs.append(await self.run_case(workflow, facts | {"item": item, "case": case}, outcome))
        outcome.output = outputs[0] if plan is None else outputs
        if items and len(outcome.errors) == len(items):
            outcome.status = "failed"
        return outcome

    async def run_case(self, workflow: Workflow, facts: dict[str, Any], outcome: MockOutcome) -> Any:
        interpreter, outer, steps, self._steps = (
            Interpreter(workflow, self, facts),
            self._outer,
            self._steps,
            0,
        )
        outcome.results, undoable = interpreter.results, len(self._to_undo)
        await asyncio.sleep(0)  # No mocked step waits, and the event loop has other work.
        try:
            return PLAIN.store("The output", await interpreter.run())[1]
        except Exception as error:
            outcome.errors.append(str(error) or type(error).__name__)
            for call, result in reversed(self._to_undo[undoable:]):
                await self._undo(call, result)
            return None
        finally:
            del self._to_undo[undoable:]
            self._steps = steps
            self.ran.update(outer + name for name in interpreter.ran)

    def _title(self, workflow: Workflow, facts: dict[str, Any]) -> str:
        if (plan := workflow.cases) is not None:
            plan.metadata.evaluate(facts)
        return as_text(plan.title.evaluate(facts)) if plan and plan.title else workflow.title

    async def together(self, branches: Sequence[Branch]) -> None:
        """Run the branches one after another, so that a list of mocks is used in the order of the text."""
        for branch in branches:
            await branch()

    def lock(self, key: str, step_key: str) -> contextlib.AbstractAsyncContextManager[None]:
        return contextlib.nullcontext()

    def answered_by(self, call: Call) -> str | None:
        return self._answerers.get(self._outer + call.step.id) or "owner"

    async def perform(self, call: Call) -> Any:
        result = await self._perform(call)
        if call.step.undo is not None:
            self._to_undo.append((call, result))
        return result

    async def _undo(self, call: Call, result: Any) -> None:
        """Check and note the call that undoes a step. It needs no mock, since nothing reads its result."""
        name = self._outer + call.step.id
        try:
            undo = call.undo(result)
            self._environment.catalog.find(str(undo.step.written.uses)).accept(undo.with_secrets(_ANY_SECRET))
        except CaseworkError as error:
            raise BadMock(f"The undo of {name!r} would fail. {error}") from None
        self.calls[f"{name}.undo"].append(undo.arguments)
        self.undone.append(name)

    async def _perform(self, call: Call) -> Any:
        step, name = call.step, self._outer + call.step.id
        self._steps += 1
        if self._steps > limits.STEPS_PER_CASE:
            raise TooLarge(
                f"A case has at most {limits.STEPS_PER_CASE:,} steps. Spread them over more cases."
            )
        self.calls[name].append(call.arguments)
        tool = self._environment.catalog.find(str(step.written.uses))
        accepted = tool.accept(call.with_secrets(_ANY_SECRET) if step.has_secrets else call.arguments)
        if name in self._mocks:
            return self._mocked(name, tool, accepted, step.options.over(tool.defaults).retries or 0)
        if tool.name == "workflow.run":
            return await self._delegate(name, accepted.workflow, accepted.inputs)
        if tool.outside:
            raise BadMock(
                f"The step {name!r} uses {tool.name}, which reaches outside, and has no mock. Add one."
            )
        return PLAIN.store(f"The result of {call.title!r}", await tool.simulate(accepted))[1]

    def _mocked(self, name: str, tool: CatalogTool, accepted: Any, retries: int) -> Any:
        """Return a step's mocked result.

        Each attempt takes the next mock of a list, and if those run out, the last one's failure stands.
        """
        mocks, failure = self._mocks[name], None
        for _ in range(retries + 1):
            if isinstance(mocks, list) and self._used[name] >= len(mocks):
                break
            mock = mocks[self._used[name]] if isinstance(mocks, list) else mocks
            self._used[name] += 1
            self._answerers[name] = mock.by
            try:
                if mock.error is not None:
                    raise ToolFailed(mock.error, 0)
                return tool.as_real(accepted, mock.result)
            except Invalid as misfit:
                raise BadMock(
                    f"The mock of {name!r} is not one that {tool.name} could give. {misfit}"
                ) from None
            except ToolFailed as error:
                failure = error
                if error.retry_after is None:
                    break
        raise failure or BadMock(
            f"The step {name!r} is called more often than it has mocks, which is "
            f"{count(self._used[name], 'time')}. Add one, or give one mock for all calls."
        )

    async def _delegate(self, name: str, called: str, inputs: Any) -> Any:
        workflow, outer = self._environment.workflows[called], self._outer
        if workflow.faults:
            raise BadMock(f"The step {name!r} runs a workflow that has a fault: {workflow.faults[0]}")
        if outer.count(".") >= limits.DELEGATION_DEPTH:
            raise BadMock(f"Sub-workflows nest more than {limits.DELEGATION_DEPTH} deep at {name!r}.")
        self._outer = f"{name}."
        try:
            outcome = await self.run(workflow, inputs)
        finally:
            self._outer = outer
        if outcome.status == "failed":
            raise DelegationFailed(f"The workflow {called!r} failed: {outcome.errors[0]}")
        return outcome.output


def accepted_inputs(workflow: Workflow, inputs: Any) -> dict[str, Any]:
    try:
        return values_of(workflow.form.model_validate(inputs))
    except ValidationError as error:
        raise Invalid.from_pydantic(f"The input for {workflow.name!r} is not valid", error.errors()) from None
