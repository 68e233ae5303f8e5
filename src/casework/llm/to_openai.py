"""OpenAI's Chat Completions API, which local servers and gateways speak too."""

from typing import TYPE_CHECKING

from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIChatModelSettings,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
)
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from casework.llm.brief import Brief, Reasoning
from casework.llm.wire import NO_KEY, Wire

if TYPE_CHECKING:
    from casework.llm.providers import Provider


class OpenAIWire(Wire):
    has_grammar = True

    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        client = AsyncOpenAI(
            api_key=provider.key or NO_KEY, base_url=provider.base_url, max_retries=0, http_client=self.http
        )
        self._provider = OpenAIProvider(openai_client=client)

    def adapter(self, model: str, brief: Brief) -> Model:
        known = OpenAIProvider.model_profile(model) or {}
        if brief.tools and known.get("openai_chat_function_tools_require_reasoning_off"):
            # These take tools only through the Responses API. The history stays with us.
            settings = OpenAIResponsesModelSettings(openai_store=False)
            return OpenAIResponsesModel(model, provider=self._provider, settings=settings)
        is_theirs = self.provider.base_url is None or bool(known.get("openai_supports_reasoning"))
        profile = OpenAIModelProfile(
            openai_chat_streaming_requires_finish_reason=True,
            # A local server makes a grammar of the schema, and does not show it to the model.
            native_output_requires_schema_in_instructions=not is_theirs,
            # Some local servers ignore the newer name, and a budget rests on this limit.
            openai_chat_supports_max_completion_tokens=is_theirs,
        )
        return OpenAIChatModel(model, provider=self._provider, profile=profile)

    def reasoning(self, wanted: Reasoning, max_tokens: int) -> OpenAIChatModelSettings:
        return {} if wanted.effort == "off" else {"openai_reasoning_effort": wanted.effort}
