"""Check the arguments that a model gives to a tool, and run the call as a step."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_json

from casework.core.ledger.rows import StepRow
from casework.core.model import json_text
from casework.core.model.errors import AgentError, Invalid
from casework.core.runtime.execution.function_steps import FunctionStep, StepOptions
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.values.codec import annotation_of
from casework.llm.call_settings import ToolSpec


class CallableTool:
    """What the runtime knows of a tool."""

    def __init__(
        self, function: Callable[..., Any], name: str, description: str, step_options: StepOptions
    ) -> None:
        self._function, self.name, self._description, self.step_options = (
            function,
            name,
            description,
            step_options,
        )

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
        with contextlib.suppress(TypeError):  # A default need not be hashable.
            return _cached_model(self.name, *fields)
        return _model(self.name, *fields)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self._description, self._parameters[1])

    def with_arguments(self, text: str) -> Callable[[], Any]:
        """Bind the tool to a model's arguments, or raise `Invalid` in words that the model can act on."""
        return self.with_values(json_text.parse(f"The input of {self.name}", text))

    async def perform(
        self, run: Pass, name: Name, digest: str, step: StepRow | None, function: Callable[[], Any]
    ) -> None:
        """Make or go on with the step of one call. `function` is what `with_values` gave."""
        await FunctionStep(run, name, digest, *self.step_options, function, ()).result(step)

    def with_values(self, values: Any) -> Callable[[], Any]:
        model = self._parameters[0]
        try:
            given = model.model_validate_json(to_json(values))
        except ValidationError as error:
            raise Invalid.from_pydantic(f"The input of {self.name} is not valid", error.errors()) from None
        return functools.partial(
            self._function, **{str(it.alias): getattr(given, name) for name, it in model.model_fields.items()}
        )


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
