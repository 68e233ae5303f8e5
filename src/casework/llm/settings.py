"""The providers, as `casework.toml` declares them."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from casework.core.model import limits
from casework.core.model.costs import Price
from casework.core.model.rates import Rate
from casework.documents.parts import Sight

ProviderType = Literal[
    "openai", "anthropic", "azure", "openrouter", "deepseek", "ollama", "google", "bedrock"
]

BUILT_IN = {
    name: {"type": name, "api_key_env": f"{name.upper()}_API_KEY", "prices_of": name}
    for name in ("anthropic", "openai")
}

_DEFAULTS_BY_TYPE: dict[str, dict[str, str]] = {
    "azure": {"api_key_env": "AZURE_OPENAI_API_KEY", "prices_of": "azure"},
    "openrouter": {"api_key_env": "OPENROUTER_API_KEY", "prices_of": "openrouter"},
    "deepseek": {"api_key_env": "DEEPSEEK_API_KEY", "prices_of": "deepseek"},
    "ollama": {"base_url": "http://127.0.0.1:11434/v1"},
    "google": {"api_key_env": "GOOGLE_API_KEY", "prices_of": "google"},
    "bedrock": {"api_key_env": "AWS_BEARER_TOKEN_BEDROCK", "prices_of": "aws"},
}
_TYPES_WITHOUT_ADDRESS = ("openai", "anthropic", "azure")


def _address(url: str) -> str:
    if not url.strip().startswith(("http://", "https://")):
        raise ValueError('write it with its scheme, such as "http://127.0.0.1:8080/v1"')
    return url.strip()


def _variable(name: str) -> str:
    if not (name.isidentifier() and name.isascii()):
        raise ValueError("write the name of the variable that holds the key, not the key")
    return name


Address = Annotated[str, AfterValidator(_address)]
Variable = Annotated[str, AfterValidator(_variable)]


class ProviderRates(BaseModel):
    """The most that all runners together send to a provider. A rate alone is one of requests."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    requests: Rate | None = None
    tokens: Rate | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, declared: Any) -> Any:
        return {"requests": declared} if isinstance(declared, str) else declared


class ProviderSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    type: ProviderType
    base_url: Address | None = None
    api_key_env: Variable | None = None
    prices: dict[str, Price] = {}
    prices_of: str | None = None
    """This is the provider in `genai-prices` whose prices count for the other models.

    By default, by `base_url`.
    """
    sees: dict[str, Sight] = {}
    """This says, for some models, the most that they are sent of a file."""
    concurrency: Annotated[int, Field(ge=1, le=limits.CONCURRENCY)] = 16
    rate: ProviderRates = ProviderRates()
    max_tokens: Annotated[int, Field(ge=1, le=limits.OUTPUT_TOKENS)] = 4_096
    stream: bool = True
    region: str | None = None
    """This is the AWS region, for Bedrock. By default it is the one in the AWS configuration."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults_of_type(cls, declared: Any) -> Any:
        if not isinstance(declared, dict):
            return declared
        return _DEFAULTS_BY_TYPE.get(str(declared.get("type")), {}) | declared


class ModelSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    default_model: str | None = None
    providers: dict[Annotated[str, Field(pattern=r"^[\w-]{1,64}$")], ProviderSettings] = Field(
        default={}, validate_default=True
    )
    fallbacks: dict[str, Annotated[list[str], Field(max_length=limits.FALLBACK_MODELS)]] = {}
    """This lists, for each model, those that are tried in turn while it is unavailable."""

    @field_validator("providers", mode="before")
    @classmethod
    def _with_built_in(cls, declared: Any) -> Any:
        if not isinstance(declared, dict):
            return declared
        given = {name: it for name in BUILT_IN if isinstance(it := declared.get(name, {}), dict)}
        return declared | {name: BUILT_IN[name] | it for name, it in given.items()}

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for name, provider in self.providers.items():
            if name not in BUILT_IN and provider.base_url is None and provider.type in _TYPES_WITHOUT_ADDRESS:
                raise ValueError(f"[providers.{name}] needs a base_url")
        if self.default_model is not None and self.default_model.partition(":")[0] not in self.providers:
            raise ValueError(f"default_model must be PROVIDER:MODEL, with one of {', '.join(self.providers)}")
        for first, others in self.fallbacks.items():
            for model in (first, *others):
                name, _, model_name = model.partition(":")
                if name not in self.providers or not model_name:
                    known = ", ".join(self.providers)
                    raise ValueError(
                        f"{model!r} under [fallbacks] must be PROVIDER:MODEL, with one of {known}"
                    )
        return self
