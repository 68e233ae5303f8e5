"""Ollama, through its Chat Completions API."""

import contextlib
import math
import re
from typing import TYPE_CHECKING

import httpx2
from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel
from pydantic_ai.models import Model
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.providers.ollama import OllamaProvider

from casework.core.model.conversation import Message, Reply
from casework.core.model.errors import ModelError
from casework.documents.parts import Sight
from casework.llm import local_servers
from casework.llm.call_settings import CallSettings
from casework.llm.client import NO_KEY, ProviderClient, Received
from casework.llm.to_openai import STREAMING

if TYPE_CHECKING:
    from casework.llm.provider_config import Provider


# No tokenizer joins two of these into one token: some Chinese, Japanese or Korean signs, a word, a few
# digits.
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\ud7ff]{1,3}|[^\W\d_]{1,16}|\d{1,3}")


class _Model(local_servers.ChatModel, OllamaModel):
    pass


class OllamaClient(ProviderClient):
    has_grammar = True

    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        self._root = (provider.base_url or "").rstrip("/").removesuffix("/v1")
        self._ollama = OllamaProvider(f"{self._root}/v1", provider.key or NO_KEY, http_client=self.http)
        self._ollama.client.max_retries = 0

    def embedding_adapter(self, model: str) -> OpenAIEmbeddingModel:
        return OpenAIEmbeddingModel(model, provider=self._ollama)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        return _Model(
            model, provider=self._ollama, profile=STREAMING | local_servers.profile_for(model, call_settings)
        )

    async def send(
        self,
        model: str,
        call_settings: CallSettings,
        messages: list[Message],
        max_tokens: int,
        into: Received,
    ) -> None:
        """Fail if Ollama has cut the prompt to its context size, which it does without saying so."""
        await super().send(model, call_settings, messages, max_tokens, into)
        if into.reply is not None:
            local_servers.separate_thinking(into.reply)
        if into.tokens is None:
            return
        read = into.tokens.input_tokens
        if read < _least_tokens(call_settings, messages) or read >= await self._context_size(model):
            raise ModelError(
                f"Ollama gave {self.provider.name}:{model} only {read:,} tokens of the prompt, and "
                "dropped the "
                "rest. Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or shorten the prompt.",
                "too_long",
            )

    async def sight(self, model: str, call_settings: CallSettings) -> Sight:
        """Ask Ollama, since it would drop the pictures for a model that cannot see, without saying so."""
        with contextlib.suppress(httpx2.HTTPError, ValueError, KeyError):
            shown = await self.http.post(f"{self._root}/api/show", json={"model": model}, timeout=5)
            return "pictures" if "vision" in shown.json()["capabilities"] else "text"
        return "text"

    async def _context_size(self, model: str) -> float:
        """Return the context size with which the model is loaded, or infinity if Ollama does not say."""
        with contextlib.suppress(httpx2.HTTPError, ValueError, KeyError):
            for loaded in (await self.http.get(f"{self._root}/api/ps", timeout=5)).json()["models"]:
                if loaded["name"] in (model, f"{model}:latest"):
                    return int(loaded["context_length"]) or math.inf
        return math.inf


def _least_tokens(call_settings: CallSettings, messages: list[Message]) -> int:
    texts = [call_settings.instructions]
    for message in messages:
        if isinstance(message, Reply):
            texts.append("" if message.calls else message.text_of("text"))
        else:
            texts += [message.text, *(result.text for result in message.results)]
    return sum(len(_AT_LEAST_A_TOKEN.findall(text)) for text in texts)
