"""A connection as an admin writes it, as it is used, and as the API shows it."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model.rates import Rate
from casework.core.model.records import Record
from casework.core.runtime.project.connection_settings import (
    CREDENTIALS,
    AuthType,
    Concurrency,
    ConnectionSettings,
    ServiceAddress,
)
from casework.core.runtime.values.digests import digest

SECRETS = ("token", "password", "client_secret")
_Text = Annotated[str, Field(max_length=8_000, pattern=r"^[^\x00-\x1f\x7f]*$")]


class ConnectionFields(BaseModel):
    base_url: ServiceAddress
    rate: Rate | None = Field(default=None, description="The most requests, such as 5/s or 100/min.")
    concurrency: Concurrency | None = Field(default=None, description="The most requests at one time.")
    auth: AuthType = "none"
    username: _Text | None = None
    client_id: _Text | None = None
    token_url: ServiceAddress | None = None
    authorize_url: ServiceAddress | None = None
    scope: _Text | None = None
    client_auth: Literal["basic", "post"] = "basic"
    revision: int | None = Field(
        default=None, description="When sent, refuse if it has changed since. A new connection's is 0."
    )


class Connection(ConnectionFields):
    """A secret that is left out stays as it is, unless an address changes."""

    model_config = ConfigDict(extra="forbid")

    token: _Text | None = Field(default=None, repr=False)
    password: _Text | None = Field(default=None, repr=False)
    client_secret: _Text | None = Field(default=None, repr=False)

    @classmethod
    def from_settings(cls, settings: ConnectionSettings) -> Self:
        """Return a connection of `casework.toml`, with the credentials that the environment has for it."""
        auth = settings.auth
        given = {it: os.environ.get(getattr(auth, f"{it}_env"), "").strip() for it in CREDENTIALS[auth.type]}
        others = auth.model_dump(include={"token_url", "authorize_url", "scope", "client_auth"})
        values: dict[str, Any] = dict(settings) | others | given | {"auth": auth.type}
        return cls.model_construct(**values)

    def lacking(self) -> list[str]:
        """Return the names of the fields that its type of authentication needs, and that are empty."""
        needed = (*CREDENTIALS[self.auth], *(("token_url",) if self.auth == "oauth2" else ()))
        return [it for it in needed if not getattr(self, it)]

    def grant_id(self) -> str:
        """Return a digest of what an OAuth token is for. A token for anything else is never sent."""
        return digest(self.base_url, self.token_url, self.authorize_url, self.client_id, self.scope)


class Token(BaseModel):
    grant_id: str
    access_token: str = Field(repr=False)
    refresh_token: str | None = Field(default=None, repr=False)
    renew_at: int | None = None


class ConnectionRecord(ConnectionFields, Record):
    name: str
    origin: Literal["project", "console"]
    problem: str | None = Field(description="Why it cannot be used now.")
    can_connect: bool
