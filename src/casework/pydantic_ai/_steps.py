"""Define `Steps`, the capability that records a Pydantic AI agent's calls as steps."""

from dataclasses import replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset

from casework.core.model import limits
from casework.core.runtime.api.context import BaseContext
from casework.core.runtime.execution.names import Key
from casework.core.runtime.values import options
from casework.pydantic_ai._models import Calls, SteppedModel
from casework.pydantic_ai._tools import SteppedToolset


class Steps(AbstractCapability[Any]):
    """A capability for one run: `await assistant.run(prompt, capabilities=[Steps(case, "Research")])`.

    A later pass runs the agent again, and gives it the recorded replies and results. `title` and `key` name
    its model calls as they would a step. `retries` is for a provider that is busy or cannot be reached.
    """

    def __init__(self, case: BaseContext, title: str, *, key: Key | None = None, retries: int = 5) -> None:
        name = case._run.name("step.pydantic_ai", options.title(title), key)
        self._calls = Calls(case._run, name, options.whole("retries", retries, 0, limits.RETRIES))

    @classmethod
    def get_serialization_name(cls) -> None:
        """Return None, since this capability holds a running case and so no agent's spec can name it."""

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        return replace(request_context, model=SteppedModel(request_context.model, self._calls))

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return SteppedToolset(toolset, self._calls)
