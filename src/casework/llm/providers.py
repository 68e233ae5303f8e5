"""From a model's name to a way of calling it."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from casework.llm.settings import BUILT_IN, ModelSettings, ProviderSettings
from casework.llm.slots import Slots
from casework.model import json_text
from casework.model.errors import ModelError
from casework.model.text import suggest

if TYPE_CHECKING:
    from casework.llm.prices import Tariff
    from casework.llm.wire import Wire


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

    async def model(self, model: str | None) -> Model:
        model = model or self._default()
        async with self._opening:
            if model not in self._models:
                self._models[model] = await asyncio.to_thread(self._open, model)
        return self._models[model]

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
        if provider.base_url is None and provider.key is None:
            raise ModelError(
                f"{model} needs a key. Set {provider.settings.api_key_env}, and start Casework again.",
                "setup",
            )
        from casework.llm.prices import tariff_of

        if name not in self._wires:
            self._wires[name] = _connect(provider)
        return Model(provider, model_name, tariff_of(provider.settings, model_name), self._wires[name])


def _connect(provider: Provider) -> "Wire":
    if provider.settings.type == "anthropic":
        from casework.llm.to_anthropic import AnthropicWire

        return AnthropicWire(provider)
    from casework.llm.to_openai import OpenAIWire

    return OpenAIWire(provider)


class Redirected(Providers):
    """Takes any name, and leaves it to `resolve` where the calls go."""

    def _default(self) -> str:
        return self.settings.default_model or "default:default"

    def _declared(self, name: str) -> ProviderSettings:
        return self.settings.providers.get(name) or ProviderSettings(type="openai")
