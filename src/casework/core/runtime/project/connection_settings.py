"""The `[connections.NAME]` tables of `casework.toml`."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from casework.core.model import limits
from casework.core.model.rates import Rate
from casework.llm.settings import Address, Variable

CONNECTION_NAME = r"^[a-z][a-z0-9_-]{0,63}$"
AuthType = Literal["none", "bearer", "basic", "oauth2"]
CREDENTIALS: dict[AuthType, tuple[str, ...]] = {
    "none": (),
    "bearer": ("token",),
    "basic": ("username", "password"),
    "oauth2": ("client_id", "client_secret"),
}
"""These are the values that each type of authentication needs."""


def _plain_address(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or "@" in parts.netloc or parts.port == 0 or not url.isprintable():
        raise ValueError("write an address with a host, and without a name or a password")
    return url


ServiceAddress = Annotated[Address, Field(max_length=2_000), AfterValidator(_plain_address)]
Concurrency = Annotated[int, Field(ge=1, le=limits.CONCURRENCY)]


class AuthSettings(BaseModel):
    """How a connection signs in. Each key that ends in `_env` names an environment variable."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: AuthType = "none"
    token_env: Variable | None = None
    username_env: Variable | None = None
    password_env: Variable | None = None
    client_id_env: Variable | None = None
    client_secret_env: Variable | None = None
    token_url: ServiceAddress | None = None
    authorize_url: ServiceAddress | None = None
    """With this, an admin presses Connect and signs in. Without it, the client's own credentials are used."""
    scope: str | None = None
    client_auth: Literal["basic", "post"] = "basic"
    """This says whether the client's credentials go to `token_url` in a header or in the form."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        needed = {f"{it}_env" for it in CREDENTIALS[self.type]}
        optional = {"type"}
        if self.type == "oauth2":
            needed, optional = needed | {"token_url"}, {"type", "authorize_url", "scope", "client_auth"}
        if missing := sorted(needed - self.model_fields_set):
            raise ValueError(f"the type {self.type!r} needs `{missing[0]}`")
        if unused := sorted(self.model_fields_set - needed - optional):
            raise ValueError(f"`{unused[0]}` does not go with the type {self.type!r}")
        return self


class ConnectionSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    base_url: ServiceAddress
    rate: Rate | None = None
    concurrency: Concurrency | None = None
    auth: AuthSettings = AuthSettings()
