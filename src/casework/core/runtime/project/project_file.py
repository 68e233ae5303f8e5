"""Read `casework.toml`, and the other files in which people write settings."""

import ipaddress
import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from casework.core.model import limits
from casework.core.model.errors import FieldError, Invalid
from casework.core.model.text import SLUG, decoded, suggest
from casework.core.runtime.project.connection_settings import CONNECTION_NAME, ConnectionSettings
from casework.core.runtime.project.triggers import MailboxSettings
from casework.llm.settings import Address, ModelSettings, Variable

M = TypeVar("M", bound=BaseModel)

NAME = "casework.toml"
PLUGIN_NAME = r"^[a-z][a-z0-9_-]{0,31}$"

_HOST = re.compile(r"(\*|(\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9a-f:.]+\])(:\d{1,5})?")


def _host(written: str) -> str:
    if not _HOST.fullmatch(host := written.strip().lower()):
        raise ValueError('write a host alone, such as "shop.example", "*.shop.example" or "10.0.0.5:8080"')
    return host


def _network(written: str) -> str:
    return str(ipaddress.ip_network(written.strip(), strict=False))


class HttpSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    allowed_hosts: list[Annotated[str, AfterValidator(_host)]] = []
    private_networks: list[Annotated[str, AfterValidator(_network)]] = []
    """These are those, other than the public internet, to which an allowed name may lead."""


class McpSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    pass_env: list[Variable] = []
    url: Address | None = None
    token_env: Variable | None = None
    connection: Annotated[str, Field(pattern=CONNECTION_NAME)] | None = None
    """Requests go through this connection, with its credentials and within its limits."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give it either a `command` or a `url`")
        if (self.url and (self.args or self.env or self.pass_env)) or (self.command and self.token_env):
            raise ValueError("`args`, `env` and `pass_env` go with a `command`, and `token_env` with a `url`")
        if self.connection and (self.command or self.token_env):
            raise ValueError("a `connection` goes with a `url`, and takes the place of `token_env`")
        return self


class SearchSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    provider: Literal["searxng", "brave", "tavily"]
    url: Address | None = None
    api_key_env: Variable | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.provider == "searxng" and self.url is None:
            raise ValueError("give the `url` of your SearXNG")
        return self


def _language(name: str) -> str:
    import Stemmer

    if name not in Stemmer.algorithms():
        raise ValueError(f"there are no word forms for {name!r}. {suggest(name, Stemmer.algorithms())}")
    return name


class KnowledgeSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    language: Annotated[str, AfterValidator(_language)] = "english"
    embedding_model: Annotated[str, Field(min_length=1)] | None = None
    """This is PROVIDER:MODEL, or for a local model its name on Hugging Face or its folder."""


class ProjectSettings(ModelSettings):
    knowledge: KnowledgeSettings = KnowledgeSettings()
    search: SearchSettings | None = None
    http: HttpSettings = HttpSettings()
    mcp: dict[Annotated[str, Field(pattern=PLUGIN_NAME)], McpSettings] = {}
    connections: dict[Annotated[str, Field(pattern=CONNECTION_NAME)], ConnectionSettings] = {}
    mailboxes: dict[Annotated[str, Field(pattern=f"^{SLUG}$")], MailboxSettings] = {}

    @property
    def of_models(self) -> ModelSettings:
        return ModelSettings.model_construct(
            default_model=self.default_model, providers=self.providers, fallbacks=self.fallbacks
        )


def read(project: Path, model: type[M]) -> M:
    """Read a project's `casework.toml`, or return the defaults if it has none."""
    path = project / NAME
    return read_toml(path, model) if path.exists() else model()


def read_text(path: Path, limit: int = limits.PROJECT_FILE_BYTES) -> str:
    try:
        limits.check_size("It", path.stat().st_size, limit, "Check that it is the right file.")
        with path.open("rb") as file:
            return decoded(file.read(limit))
    except OSError as error:
        raise Invalid(f"It cannot be read: {error.strerror}.") from None


def read_toml(path: Path, model: type[M]) -> M:
    try:
        return model.model_validate(tomllib.loads(read_text(path), parse_float=Decimal))
    except ValidationError as error:
        raise Invalid.listing("It is not valid", list(_faults(model, error))) from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise Invalid(f"It is not valid TOML: {error}. Correct it.") from None


def _faults(model: type[BaseModel], error: ValidationError) -> Iterator[FieldError]:
    for fault in error.errors():
        place, message = [str(part) for part in fault["loc"]], fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            dotted = len(place) > 2 and isinstance(fault["input"], dict)
            advice = (
                "Put a name with a dot in quotes." if dotted else suggest(place[-1], _keys(model, place[:-1]))
            )
            message = f"There is no such key. {advice}"
        yield FieldError(".".join(place), message)


def _keys(model: Any, place: list[str]) -> list[str]:
    """Return the keys that the table at `place` may have."""
    for name in place:
        model = get_args(model)[-1] if get_args(model) else model.model_fields[name].annotation
        model = get_args(model)[0] if NoneType in get_args(model) else model
    return list(model.model_fields)
