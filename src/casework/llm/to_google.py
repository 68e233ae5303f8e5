"""Google's Gemini API."""

from typing import TYPE_CHECKING

from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from casework.llm.brief import Brief
from casework.llm.wire import NO_KEY, Wire

if TYPE_CHECKING:
    from casework.llm.providers import Provider


class GoogleWire(Wire):
    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        self._google = GoogleProvider(
            api_key=provider.key or NO_KEY, base_url=provider.base_url, http_client=self.http
        )

    def adapter(self, model: str, brief: Brief) -> Model:
        return GoogleModel(model, provider=self._google)
