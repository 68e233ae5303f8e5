"""Describe one provider: its settings, its address and its key."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from casework.llm.settings import BUILT_IN, ProviderSettings, ProviderType

_KNOWN_ADDRESSES: dict[str, ProviderType] = {
    ".openai.azure.com": "azure",
    "openrouter.ai": "openrouter",
    "api.deepseek.com": "deepseek",
    ":11434": "ollama",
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
        """Return whether the provider cannot be called for lack of a key.

        Bedrock also takes the machine's AWS credentials.
        """
        if self.key is not None or self.settings.type == "bedrock":
            return False
        return self.base_url is None or self.settings.type == "azure"

    @property
    def kind(self) -> ProviderType:
        """Return the provider's type.

        The type `openai` gives way to that of a service which the address shows.
        """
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
