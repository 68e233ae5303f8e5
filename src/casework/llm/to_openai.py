"""OpenAI's APIs, and the services that speak its Chat Completions, such as Azure and OpenRouter."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from openai import AsyncOpenAI
from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel
from pydantic_ai.models import Model
from pydantic_ai.models.deepseek import DeepSeekChatModel
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIChatModelSettings,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
)
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider as SdkProvider
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

from casework.core.model.conversation import Message
from casework.core.model.errors import ModelError
from casework.llm import local_servers
from casework.llm.call_settings import CallSettings, Reasoning
from casework.llm.client import NO_KEY, ProviderClient, Received

if TYPE_CHECKING:
    from casework.llm.provider_config import Provider


STREAMING = OpenAIModelProfile(
    openai_chat_streaming_requires_finish_reason=True,
    # Some servers send a running total in every chunk. For the others, the last total is the only one.
    openai_chat_streaming_repeats_usage_totals=True,
)


class OpenAIClient(ProviderClient):
    """OpenAI itself, or a gateway or local server of which only the protocol is known."""

    has_grammar = True

    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        client = AsyncOpenAI(
            api_key=provider.key or NO_KEY, base_url=provider.base_url, max_retries=0, http_client=self.http
        )
        self._openai = OpenAIProvider(openai_client=client)
        self._compatible = OpenAICompatibleProvider("openai", openai_client=client)

    def embedding_adapter(self, model: str) -> OpenAIEmbeddingModel:
        return OpenAIEmbeddingModel(model, provider=self._openai)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        if self._is_from_openai(model):
            return _openai_model(model, call_settings, self._openai)
        profile = STREAMING | local_servers.profile_for(model, call_settings)
        return local_servers.ChatModel(model, provider=self._compatible, profile=profile)

    def reasoning(self, wanted: Reasoning, max_tokens: int) -> OpenAIChatModelSettings:
        return {} if wanted.effort == "off" else {"openai_reasoning_effort": wanted.effort}

    async def send(
        self,
        model: str,
        call_settings: CallSettings,
        messages: list[Message],
        max_tokens: int,
        into: Received,
    ) -> None:
        await super().send(model, call_settings, messages, max_tokens, into)
        if into.reply is not None and not self._is_from_openai(model):
            local_servers.separate_thinking(into.reply)

    def _is_from_openai(self, model: str) -> bool:
        host = urlsplit(self.provider.base_url or "").hostname or "api.openai.com"
        return host.endswith("api.openai.com") or _is_reasoning_model(model)


class AzureClient(ProviderClient):
    """Azure OpenAI's v1 API, in which a model is named by its deployment."""

    has_grammar = True

    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        resource = (provider.base_url or "").partition("/openai")[0].rstrip("/")
        endpoint = resource if resource.endswith("/v1") else f"{resource}/openai/v1"
        self._azure = AzureProvider(
            azure_endpoint=endpoint, api_key=provider.key or NO_KEY, http_client=self.http
        )
        self._azure.client.max_retries = 0

    def embedding_adapter(self, model: str) -> OpenAIEmbeddingModel:
        return OpenAIEmbeddingModel(model, provider=self._azure)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        return _openai_model(model, call_settings, self._azure)


class OpenRouterClient(ProviderClient):
    has_grammar = True

    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        self._openrouter = OpenRouterProvider(
            api_key=provider.key or NO_KEY, base_url=provider.base_url, http_client=self.http
        )
        self._openrouter.client.max_retries = 0

    def embedding_adapter(self, model: str) -> OpenAIEmbeddingModel:
        return OpenAIEmbeddingModel(model, provider=self._openrouter)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        if "/" not in model:
            raise ModelError(
                f"OpenRouter names a model with its maker, such as openai/gpt-5.2, not {model!r}.", "setup"
            )
        return OpenRouterModel(model, provider=self._openrouter, profile=STREAMING)


class DeepSeekClient(ProviderClient):
    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        self._deepseek = DeepSeekProvider(
            api_key=provider.key or NO_KEY, base_url=provider.base_url, http_client=self.http
        )
        self._deepseek.client.max_retries = 0

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        profile = STREAMING | OpenAIModelProfile(openai_chat_supports_document_input=False)
        return DeepSeekChatModel(model, provider=self._deepseek, profile=profile)


def _is_reasoning_model(model: str) -> bool:
    return bool((OpenAIProvider.model_profile(model) or {}).get("openai_supports_reasoning"))


def _openai_model(model: str, call_settings: CallSettings, provider: SdkProvider[AsyncOpenAI]) -> Model:
    """Use Chat Completions, unless the model takes these tools only through the Responses API."""
    has_effort = call_settings.thinking or (
        call_settings.reasoning and call_settings.reasoning.effort != "off"
    )
    always = (OpenAIProvider.model_profile(model) or {}).get(
        "openai_chat_function_tools_require_reasoning_off"
    )
    if call_settings.tools and (always or (has_effort and model.startswith("gpt-5.5"))):
        # The history stays with us.
        settings = OpenAIResponsesModelSettings(openai_store=False)
        return OpenAIResponsesModel(model, provider=provider, settings=settings)
    return OpenAIChatModel(model, provider=provider, profile=STREAMING)
