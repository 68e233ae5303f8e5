"""A tool of the catalog as a step: for a workflow that uses it, and for a model that calls it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from casework.core.ledger.rows import StepRow
from casework.core.model.costs import MaxCost
from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.api.case import Case
from casework.core.runtime.execution import after_undo
from casework.core.runtime.execution.attempt_state import AttemptState
from casework.core.runtime.execution.function_steps import StepOptions, undo_options
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.step_executor import StepExecutor
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.values.codec import PLAIN, Codec
from casework.core.runtime.values.digests import digest
from casework.llm.call_settings import ToolSpec
from casework.tools.catalog import Catalog
from casework.tools.tool import FunctionTool, Options, Values


@dataclass(slots=True)
class CatalogToolUse:
    """One use of a tool in a case."""

    run: Pass
    catalog: Catalog
    title: str
    key: str
    arguments: Values
    """These are the arguments as rules, people and the ledger see them."""
    options: Options
    reveal: Callable[[], Values] | None = None
    """This gives the arguments with their secrets, if they have any."""
    undo: "Callable[[Pass, Any], tuple[str, CatalogToolUse]] | None" = None
    """Given a pass and this use's result, this returns the tool that undoes it and the use of that."""

    @property
    def case(self) -> Case:
        return Case(self.run)

    async def perform(self, name: str) -> Any:
        try:
            tool = self.catalog.find(name)
        except CaseworkError as error:
            tool = _Missing(name, error)
        return await tool.perform(self)

    async def step(self, tool: FunctionTool) -> Any:
        run, step_options = self.run, _terms(self.options.over(tool.defaults))
        name = run.name("step", self.title, self.key)
        step = _ToolStep(run, name, digest(self.arguments), *step_options, tool, self)
        if (outdated := after_undo.outdated_record(step)) is not None:
            return await after_undo.replace(step, outdated)
        return await step.result(run.find(name, step.digest))

    def offer(self, name: str) -> CallableTool:
        """Return a tool of the catalog in the form that `case.llm` takes."""
        if not isinstance(tool := self.catalog.find(name), FunctionTool):
            raise Invalid(f"A model cannot be given {name}, since it may wait. Make it a step of its own.")
        return ToolForModel(self.run, tool)


@dataclass(slots=True)
class _ToolStep(StepExecutor):
    max_cost: MaxCost
    tool: FunctionTool
    use: CatalogToolUse

    def codec(self) -> Codec:
        return PLAIN

    def arguments(self) -> Values:
        return self.use.arguments

    @property
    def has_undo(self) -> bool:
        return self.use.undo is not None

    def undo_step(self, run: Pass, name: Name, result: Any) -> StepExecutor:
        assert self.use.undo is not None
        tool_name, use = self.use.undo(run, result)
        if not isinstance(tool := use.catalog.find(tool_name), FunctionTool):
            raise Invalid(f"{tool_name} may wait, so it cannot undo a step.")
        options = undo_options(self)._replace(timeout=self.timeout or _terms(tool.defaults).timeout)
        return _ToolStep(run, name, "", *options, tool, use)

    async def prepare(self, step: StepRow) -> MaxCost:
        return self.max_cost

    async def invoke(self, attempt_state: AttemptState) -> Any:
        use = self.use
        return await self.tool.call(self.run, self.tool.accept(use.reveal() if use.reveal else use.arguments))

    def retry_after(self, error: BaseException) -> float | None:
        return error.retry_after if isinstance(error, ToolFailed) else StepExecutor.retry_after(self, error)


class _Missing(FunctionTool):
    """Stands in for a tool whose plugin is gone. A step that is recorded has its result all the same."""

    description, arguments = "", {}

    def __init__(self, name: str, error: CaseworkError) -> None:
        self.name, self._error = name, error

    def accept(self, values: Values) -> Any:
        return values

    async def call(self, run: Pass, accepted: Any) -> Any:
        raise self._error


def name_for_models(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


class ToolForModel(CallableTool):
    def __init__(self, run: Pass, tool: FunctionTool) -> None:
        super().__init__(tool.call, name_for_models(tool.name), tool.description, _terms(tool.defaults))
        self._run, self._tool = run, tool

    @property
    def spec(self) -> ToolSpec:
        schema, hidden = self._tool.arguments, self._tool.not_for_models
        if hidden:
            schema = schema | {
                "properties": {k: v for k, v in schema["properties"].items() if k not in hidden}
            }
        return ToolSpec(self.name, self._tool.description, schema)

    def with_values(self, values: Any) -> Callable[[], Any]:
        if not isinstance(values, dict):
            raise Invalid(f"The input of {self.name} must be a JSON object.")
        for name in values.keys() & set(self._tool.not_for_models):
            raise Invalid(f"{self.name} takes no `{name}` from a model. Leave it out.")
        accepted = self._tool.accept(values)

        async def call(**_for_rules_to_read: Any) -> Any:
            return await self._tool.call(self._run, accepted)

        return partial(call, **values)


def _terms(options: Options) -> StepOptions:
    return StepOptions.of(
        options.effect, options.retries or 0, options.timeout, bool(options.once), options.estimate
    )
