"""From a model's name to a way of calling it."""

import asyncio
import contextlib
import logging
import os
import pkgutil
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from casework.core.model import json_text
from casework.core.model.errors import ModelError
from casework.core.model.text import suggest
from casework.llm.settings import BUILT_IN, ModelSettings, ProviderSettings, ProviderType
from casework.llm.slots import Slots

if TYPE_CHECKING:
    from casework.llm.prices import Tariff
    from casework.llm.wire import Wire


log = logging.getLogger(__name__)

_KNOWN_ADDRESSES: dict[str, ProviderType] = {
    ".openai.azure.com": "azure",
    "openrouter.ai": "openrouter",
    "api.deepseek.com": "deepseek",
    ":11434": "ollama",
}

# They are imported when they are first used, since each SDK takes seconds to load.
_WIRES: dict[ProviderType, str] = {
    "anthropic": "to_anthropic:AnthropicWire",
    "openai": "to_openai:OpenAIWire",
    "azure": "to_openai:AzureWire",
    "openrouter": "to_openai:OpenRouterWire",
    "deepseek": "to_openai:DeepSeekWire",
    "ollama": "to_ollama:OllamaWire",
    "google": "to_google:GoogleWire",
    "bedrock": "to_bedrock:BedrockWire",
}


@dataclass(frozen=True)
class Provider:
    name: str
    settings: ProviderSettings
    base_url: str | None
    key: str | None

    @classmethod
    def from_environment(cls, name: str, settings: ProviderSettings) -> "Provider":
        usual = os.environ.get(f"{name.upper()}_BASE_URL", "").strip() if name in BUILT_IN else ""
        key = os.environ.get(settings.api_key_env or "", "").strip()
        return cls(name, settings, settings.base_url or usual or None, key or None)

    @property
    def lacks_key(self) -> bool:
        """Whether it cannot be called as it is. Bedrock also takes the machine's AWS credentials."""
        if self.key is not None or self.settings.type == "bedrock":
            return False
        return self.base_url is None or self.settings.type == "azure"

    @property
    def kind(self) -> ProviderType:
        """Its type, where `openai` gives way to the type of a service that the address shows."""
        address = urlsplit(self.base_url or "").netloc
        known = (kind for ending, kind in _KNOWN_ADDRESSES.items() if address.endswith(ending))
        return next(known, "openai") if self.settings.type == "openai" else self.settings.type

    @property
    def key_setting(self) -> str:
        if (variable := self.settings.api_key_env) is None:
            return f"api_key_env under [providers.{self.name}] in casework.toml, which is not set"
        return variable if self.key else f"{variable}, which is not set"

    @property
    def address_setting(self) -> str:
        if self.name in BUILT_IN and self.settings.base_url is None:
            return f"{self.name.upper()}_BASE_URL"
        return f"base_url under [providers.{self.name}] in casework.toml"


@dataclass(frozen=True)
class Model:
    provider: Provider
    name: str
    tariff: "Tariff | None"
    wire: "Wire"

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
    """Those of one project, on one event loop. `resolve` says where each really is."""

    def __init__(
        self,
        settings: ModelSettings | None = None,
        resolve: Callable[[str, ProviderSettings], Provider] = Provider.from_environment,
    ) -> None:
        self._settings, self._resolve = settings, resolve
        self._slots: dict[str, Slots] = {}
        self._wires: dict[str, Wire] = {}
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
        """Held for the length of a call. It limits how many this process has with one provider."""
        name = (model or self.settings.default_model or "").partition(":")[0]
        if name not in self.settings.providers:
            return contextlib.nullcontext()
        return self._slots.setdefault(name, Slots(self.settings.providers[name].concurrency)).held_by(job_id)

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
        for wire in self._wires.values():
            await wire.close()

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
        """On a thread: the first of these imports take seconds."""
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

        if name not in self._wires:
            self._wires[name] = _connect(provider)
        return Model(provider, model_name, tariff_of(provider.settings, model_name), self._wires[name])


def _connect(provider: Provider) -> "Wire":
    try:
        wire: type[Wire] = pkgutil.resolve_name(f"casework.llm.{_WIRES[provider.kind]}")
    except ImportError:
        raise ModelError(
            f"The provider {provider.name!r} needs more packages. Install casework[{provider.kind}].", "setup"
        ) from None
    return wire(provider)


class Redirected(Providers):
    """Takes any name, and leaves it to `resolve` where the calls go."""

    def _default(self) -> str:
        return self.settings.default_model or "default:default"

    def _declared(self, name: str) -> ProviderSettings:
        return self.settings.providers.get(name) or ProviderSettings(type="openai")
