"""Google's Gemini API."""

from typing import TYPE_CHECKING

from pydantic_ai.embeddings.google import GoogleEmbeddingModel
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from casework.llm.call_settings import CallSettings
from casework.llm.client import NO_KEY, ProviderClient

if TYPE_CHECKING:
    from casework.llm.provider_config import Provider


class GoogleClient(ProviderClient):
    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        self._google = GoogleProvider(
            api_key=provider.key or NO_KEY, base_url=provider.base_url, http_client=self.http
        )

    def embedding_adapter(self, model: str) -> GoogleEmbeddingModel:
        return GoogleEmbeddingModel(model, provider=self._google)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        return GoogleModel(model, provider=self._google)
