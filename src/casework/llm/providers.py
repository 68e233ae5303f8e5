"""Find the provider and the client for a model's name."""

import asyncio
import contextlib
import logging
import pkgutil
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from casework.core.model import json_text
from casework.core.model.errors import ModelError
from casework.core.model.text import suggest
from casework.llm.provider_config import Provider
from casework.llm.settings import ModelSettings, ProviderRates, ProviderSettings, ProviderType
from casework.llm.slots import Slots

if TYPE_CHECKING:
    from casework.llm.client import ProviderClient
    from casework.llm.prices import Tariff


log = logging.getLogger(__name__)

# They are imported when they are first used, since each SDK takes seconds to load.
_CLIENTS: dict[ProviderType, str] = {
    "anthropic": "to_anthropic:AnthropicClient",
    "openai": "to_openai:OpenAIClient",
    "azure": "to_openai:AzureClient",
    "openrouter": "to_openai:OpenRouterClient",
    "deepseek": "to_openai:DeepSeekClient",
    "ollama": "to_ollama:OllamaClient",
    "google": "to_google:GoogleClient",
    "bedrock": "to_bedrock:BedrockClient",
}


@dataclass(frozen=True)
class Model:
    provider: Provider
    name: str
    tariff: "Tariff | None"
    client: "ProviderClient"

    def __str__(self) -> str:
        return f"{self.provider.name}:{self.name}"

    @property
    def price_setting(self) -> str:
        price = f"prices.{json_text.dump(self.name)} = {{ input = 3.0, output = 15.0 }}"
        place = f"[providers.{self.provider.name}] in casework.toml"
        return f"Under {place}, add {price}, in dollars for a million tokens."


class Choice(NamedTuple):
    """The model that one attempt of a call goes to."""

    model: str | None
    is_fallback: bool
    has_next: bool

    def retry_after(self, error: BaseException, usual: float | None) -> float | None:
        """Return the least pause until the next attempt, or None if no attempt can help.

        A fallback that cannot take the call does not end it, since the first model may come back.
        """
        reason = error.reason if isinstance(error, ModelError) else None
        is_outage = reason == "unavailable" or isinstance(error, TimeoutError)
        is_unfit = self.is_fallback and reason in ("rejected", "too_long")
        return 0 if is_unfit or (is_outage and (self.has_next or self.is_fallback)) else usual


class Providers:
    """The providers of one project, on one event loop. `resolve` says where each really is."""

    def __init__(
        self,
        settings: ModelSettings | None = None,
        resolve: Callable[[str, ProviderSettings], Provider] = Provider.from_environment,
    ) -> None:
        self._settings, self._resolve = settings, resolve
        self._slots: dict[str, Slots] = {}
        self._clients: dict[str, ProviderClient] = {}
        self._models: dict[str, Model] = {}
        self._opening = asyncio.Lock()

    @classmethod
    def unavailable(cls, why: str) -> "Providers":
        def refuse(name: str, _: ProviderSettings) -> Provider:
            raise ModelError(why, "setup")

        return Redirected(None, refuse)

    @property
    def settings(self) -> ModelSettings:
        self._settings = self._settings or ModelSettings()
        return self._settings

    def slot(self, model: str | None, job_id: str) -> AbstractAsyncContextManager[object]:
        """Return the slot to hold for the length of a call.

        It limits how many calls this process has with one provider.
        """
        name = self._provider_of(model)
        if name not in self.settings.providers:
            return contextlib.nullcontext()
        return self._slots.setdefault(name, Slots(self.settings.providers[name].concurrency)).held_by(job_id)

    def rate_of(self, model: str | None) -> tuple[str, ProviderRates]:
        """Return the name of a model's provider, and its rates."""
        declared = self.settings.providers.get(name := self._provider_of(model))
        return name, declared.rate if declared else ProviderRates()

    def _provider_of(self, model: str | None) -> str:
        return (model or self.settings.default_model or "").partition(":")[0]

    async def choose(self, model: str | None, outages: int) -> Choice:
        """Return the model to call after so many attempts that got no reply. They go round its fallbacks."""
        listed = self.settings.fallbacks.get(model or self.settings.default_model or "", [])
        others = [it for it in listed if await self._can_open(it)] if outages else listed
        position = outages % (len(others) + 1)
        return Choice([model, *others][position], is_fallback=position > 0, has_next=position < len(others))

    async def model(self, model: str | None) -> Model:
        model = model or self._default()
        async with self._opening:
            if model not in self._models:
                self._models[model] = await asyncio.to_thread(self._open, model)
        return self._models[model]

    async def _can_open(self, model: str) -> bool:
        try:
            await self.model(model)
        except ModelError as error:
            log.warning("The fallback %s is left out. %s", model, error)
            return False
        return True

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    def _default(self) -> str:
        if self.settings.default_model is None:
            raise ModelError(
                "No model is named. Pass model=, or set default_model in casework.toml.", "setup"
            )
        return self.settings.default_model

    def _declared(self, name: str) -> ProviderSettings:
        if name not in self.settings.providers:
            raise ModelError(
                f"There is no provider {name!r}. {suggest(name, self.settings.providers)} "
                f"Declare others in casework.toml, as [providers.{name}].",
                "setup",
            )
        return self.settings.providers[name]

    def _open(self, model: str) -> Model:
        """Prepare to call a model. This runs on a thread, since the first imports take seconds."""
        name, _, model_name = model.partition(":")
        if not (model_name and model.isprintable()):
            raise ModelError(
                f"Write the model as PROVIDER:MODEL, such as anthropic:claude-haiku-4-5, not {model!r}.",
                "setup",
            )
        provider = self._resolve(name, self._declared(name))
        if provider.lacks_key:
            raise ModelError(
                f"{model} needs a key. Set {provider.settings.api_key_env}, and start Casework again.",
                "setup",
            )
        from casework.llm.prices import tariff_of

        if name not in self._clients:
            self._clients[name] = _connect(provider)
        return Model(provider, model_name, tariff_of(provider.settings, model_name), self._clients[name])


def _connect(provider: Provider) -> "ProviderClient":
    try:
        client: type[ProviderClient] = pkgutil.resolve_name(f"casework.llm.{_CLIENTS[provider.kind]}")
    except ImportError:
        raise ModelError(
            f"The provider {provider.name!r} needs more packages. Install casework[{provider.kind}].", "setup"
        ) from None
    return client(provider)


class Redirected(Providers):
    """Providers that take any name, and leave it to `resolve` where the calls go."""

    def _default(self) -> str:
        return self.settings.default_model or "default:default"

    def _declared(self, name: str) -> ProviderSettings:
        return self.settings.providers.get(name) or ProviderSettings(type="openai")
