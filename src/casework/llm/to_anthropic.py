"""Anthropic's Messages API."""

from typing import TYPE_CHECKING

from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider

from casework.llm.call_settings import CallSettings, Reasoning
from casework.llm.client import NO_KEY, ProviderClient

if TYPE_CHECKING:
    from casework.llm.provider_config import Provider


_THINKING_TOKENS = {"low": 2_048, "medium": 6_144, "high": 32_768}


class AnthropicClient(ProviderClient):
    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        # The SDK adds /v1 itself, and people copy it from the other protocol's addresses.
        url = provider.base_url and provider.base_url.rstrip("/").removesuffix("/v1")
        # It sends the key as a bearer token, and gateways may know only the older header.
        older = {"x-api-key": provider.key} if url and provider.key else None
        client = AsyncAnthropic(
            api_key=provider.key or NO_KEY,
            base_url=url,
            max_retries=0,
            default_headers=older,
            http_client=self.http,
        )
        self._provider = AnthropicProvider(anthropic_client=client)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        return AnthropicModel(model, provider=self._provider)

    def reasoning(self, wanted: Reasoning, max_tokens: int) -> AnthropicModelSettings:
        if wanted.effort == "off":
            return {"thinking": False}
        if wanted.mode == "adaptive":
            return {"anthropic_thinking": {"type": "adaptive"}, "anthropic_effort": wanted.effort}
        budget = min(_THINKING_TOKENS[wanted.effort], max_tokens // 2)  # The rest is for the reply.
        return {"anthropic_thinking": {"type": "enabled", "budget_tokens": budget}}
