"""A toolset whose every call is a step."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import RunContext
from pydantic_ai.messages import ToolReturn, tool_return_content_ta, tool_return_ta
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from casework.core.model import json_text
from casework.core.model.errors import AgentError
from casework.core.model.text import clean_title, suggest
from casework.core.runtime.execution.function_steps import FunctionStep, StepOptions
from casework.core.runtime.values.digests import digest
from casework.pydantic_ai._models import Calls

_USUAL: dict[str, Any] = {"effect": None, "retries": 0, "timeout": None, "once": False, "estimate": None}
_WHOLE = TypeAdapter(ToolReturn)
_MARK = "pydantic_ai.ToolReturn"
"""A stored result that is more than a value has this as its only key."""


@dataclass
class SteppedToolset(WrapperToolset[Any]):
    calls: Calls

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        calls, run = self.calls, self.calls.run
        step_options = (tool.tool_def.metadata or {}).get("casework", {})
        if unknown := min(step_options.keys() - _USUAL.keys(), default=None):
            with run.fatal():
                raise AgentError(
                    f"The tool {name} cannot have the option {unknown!r}. {suggest(unknown, _USUAL)}"
                )

        async def call(**_shown_to_rules: Any) -> Any:
            given = await self.wrapped.call_tool(name, tool_args, ctx, tool)
            if isinstance(given, ToolReturn):
                return {_MARK: _WHOLE.dump_python(given, mode="json")}
            return tool_return_ta.dump_python(given, mode="json", by_alias=True)

        # Calls of one reply start in no fixed order, and some servers give them all one id.
        suffix = f".{calls.number}.{digest(ctx.tool_call_id, name, tool_args)}"
        calls.tools[suffix] += 1
        own = run.name_within(calls.name.key, f"{suffix}.{calls.tools[suffix]}", clean_title(name))
        cause = calls.latest.id if calls.latest else ""
        step = FunctionStep(
            run, own, cause, *StepOptions.of(**_USUAL | step_options), partial(call, **tool_args), ()
        )
        record = run.find(own, cause, may_renew=not step.once)
        stored = await run.call(own, record, partial(step.result, record))
        if isinstance(stored, dict) and stored.keys() == {_MARK}:
            return _WHOLE.validate_json(json_text.dump(stored[_MARK]))
        return tool_return_content_ta.validate_json(json_text.dump(stored))
