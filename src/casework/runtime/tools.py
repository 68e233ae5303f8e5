"""`Tool`: a function that a model may call."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_json

from casework.ledger.rows import StepRow
from casework.llm.brief import ANSWER_TOOL, ToolSpec
from casework.model import json_text, limits
from casework.model.errors import AgentError, Invalid
from casework.model.money import Amount
from casework.runtime.functions import FunctionStep, Terms
from casework.runtime.names import Name
from casework.runtime.options import Duration
from casework.runtime.passes import Pass
from casework.runtime.values import annotation_of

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
        self._callable = Callee(fn, name, about, Terms.of(effect, retries, timeout, once, estimate))

    def __repr__(self) -> str:
        return f"Tool({self._callable.name!r})"


class Callee:
    """What the runtime knows of a tool."""

    def __init__(self, function: Callable[..., Any], name: str, description: str, terms: Terms) -> None:
        self._function, self.name, self._description, self.terms = function, name, description, terms

    @functools.cached_property
    def _parameters(self) -> tuple[type[BaseModel], dict[str, Any]]:
        fixed = self._function.keywords if isinstance(self._function, functools.partial) else {}
        fields = []
        for it in inspect.signature(self._function).parameters.values():
            if it.kind not in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY):
                raise AgentError(
                    f"A model passes arguments by name, so the tool {self.name} cannot take {it}."
                )
            if it.name not in fixed:
                fields.append(
                    (
                        it.name,
                        annotation_of(self._function, it.name),
                        ... if it.default is it.empty else it.default,
                    )
                )
        with contextlib.suppress(TypeError):  # a default need not be hashable
            return _cached_model(self.name, *fields)
        return _model(self.name, *fields)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self._description, self._parameters[1])

    def with_arguments(self, text: str) -> Callable[[], Any]:
        """Raises `Invalid`, in words that the model can act on."""
        return self.with_values(json_text.parse(f"The input of {self.name}", text))

    async def perform(
        self, run: Pass, name: Name, digest: str, step: StepRow | None, function: Callable[[], Any]
    ) -> None:
        """Make or go on with the step of one call. `function` is what `with_values` gave."""
        await FunctionStep(run, name, digest, *self.terms, function, ()).result(step)

    def with_values(self, values: Any) -> Callable[[], Any]:
        model = self._parameters[0]
        try:
            given = model.model_validate_json(to_json(values))
        except ValidationError as error:
            raise Invalid.from_pydantic(f"The input of {self.name} is not valid", error.errors()) from None
        return functools.partial(
            self._function, **{str(it.alias): getattr(given, name) for name, it in model.model_fields.items()}
        )


def toolbox(tools: Iterable[Tool | Callable[..., Any]]) -> dict[str, Callee]:
    if callable(tools) or isinstance(tools, Tool):
        raise AgentError("tools= takes a list. Write tools=[function].")
    callees = [_callee(tool) for tool in tools]
    box = {callee.name: callee for callee in callees}
    if len(box) < len(callees) or len(box) > limits.TOOLS:
        raise AgentError(f"tools= takes up to {limits.TOOLS} tools, each with a name of its own.")
    return box


def _callee(tool: Tool | Callee | Callable[..., Any]) -> Callee:
    return tool if isinstance(tool, Callee) else (tool if isinstance(tool, Tool) else Tool(tool))._callable


def _model(name: str, *parameters: tuple[str, Any, Any]) -> tuple[type[BaseModel], dict[str, Any]]:
    # By alias, since a parameter may be called `json` or `_id`, which a field may not.
    fields: dict[str, Any] = {
        f"p{number}": (Annotated[annotation, Field(alias=alias)], default)
        for number, (alias, annotation, default) in enumerate(parameters)
    }
    try:
        model: type[BaseModel] = create_model(
            name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields
        )
        return model, model.model_json_schema()
    except PydanticUserError:
        raise AgentError(
            f"A parameter of the tool {name} has no JSON form. Fix its value with functools.partial."
        ) from None


_cached_model = functools.lru_cache(maxsize=1024)(_model)
