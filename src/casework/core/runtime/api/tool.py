"""`Tool`: a function that a model may call."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

from casework.core.model import limits
from casework.core.model.errors import AgentError
from casework.core.model.money import Amount
from casework.core.runtime.execution.function_steps import StepOptions
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.values.options import Duration
from casework.llm.call_settings import ANSWER_TOOL

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Tool:
    """A function for `tools=`, with the options that `case.step` takes.

    The model sees its name, its docstring and its annotated parameters, apart from those that a
    `functools.partial` has fixed.
    """

    def __init__(
        self,
        fn: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        effect: str | None = None,
        retries: int = 0,
        timeout: Duration | None = None,
        once: bool = False,
        estimate: Amount | None = None,
    ) -> None:
        inner = fn.func if isinstance(fn, functools.partial) else fn
        name = name or getattr(inner, "__name__", "")
        if not (callable(fn) and isinstance(name, str) and _NAME.fullmatch(name)) or name == ANSWER_TOOL:
            raise AgentError(
                f"A tool is a function with a name of 1 to 64 letters, digits, `_` or `-`, other than "
                f"{ANSWER_TOOL}, and {fn!r:.80} is not. Give it one with Tool(function, name=...)."
            )
        about = (inspect.getdoc(inner) or "") if description is None else description
        self._callable = CallableTool(
            fn, name, about, StepOptions.of(effect, retries, timeout, once, estimate)
        )

    def __repr__(self) -> str:
        return f"Tool({self._callable.name!r})"


def toolbox(tools: Iterable[Tool | Callable[..., Any]]) -> dict[str, CallableTool]:
    if callable(tools) or isinstance(tools, Tool):
        raise AgentError("tools= takes a list. Write tools=[function].")
    callables = [_as_callable(tool) for tool in tools]
    box = {callable_tool.name: callable_tool for callable_tool in callables}
    if len(box) < len(callables) or len(box) > limits.TOOLS:
        raise AgentError(f"tools= takes up to {limits.TOOLS} tools, each with a name of its own.")
    return box


def _as_callable(tool: Tool | CallableTool | Callable[..., Any]) -> CallableTool:
    return (
        tool if isinstance(tool, CallableTool) else (tool if isinstance(tool, Tool) else Tool(tool))._callable
    )
