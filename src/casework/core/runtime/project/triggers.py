"""What starts an agent's cases without a person: `Mailbox` and `Webhook`, and the settings of a mailbox."""

import re
from dataclasses import KW_ONLY, dataclass
from datetime import date
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from casework.core.model.errors import AgentError
from casework.core.model.records import Line
from casework.core.model.text import SLUG, clean_title, suggest
from casework.core.runtime.project.connection_settings import CONNECTION_NAME
from casework.llm.settings import Variable

Signature = Literal["standard", "github", "stripe", "token"]

UNREADABLE_MAIL = "unreadable mail"
"""The case of a message that cannot be read has this as its function. No Python function has such a name."""


@dataclass(frozen=True)
class Mailbox:
    """Makes each message in the folder of `[mailboxes.NAME]` a case, whose item is a `Mail`.

    `mission` is the name of the mission for its jobs, which is made if there is none.
    """

    name: str
    _: KW_ONLY
    mission: str | None = None

    def __post_init__(self) -> None:
        _check_names("mailbox", self.name, self.mission)


@dataclass(frozen=True)
class Webhook:
    """Makes each signed call of `POST /api/hooks/NAME` a case, whose item is the call's body.

    `signature` says how the sender signs. Its secret is in the variable `secret_env`, or without one an admin
    sets it on the Triggers page. `mission` is as for `Mailbox`.
    """

    name: str
    _: KW_ONLY
    signature: Signature = "standard"
    secret_env: str | None = None
    mission: str | None = None

    def __post_init__(self) -> None:
        _check_names("webhook", self.name, self.mission)
        if self.signature not in (known := get_args(Signature)):
            raise AgentError(
                f"There is no signature {self.signature!r}. {suggest(str(self.signature), known)}"
            )
        if self.secret_env is not None and not str(self.secret_env).isidentifier():
            raise AgentError(
                "`secret_env` is the name of the variable that holds the secret, not the secret."
            )


def _check_names(noun: str, name: object, mission: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(SLUG, name)):
        raise AgentError(
            f"The {noun} name {name!r} is not allowed. Use 1 to 64 letters, digits, `_`, `-` or `.`."
        )
    if mission is not None and not (mission and mission == clean_title(mission)):
        raise AgentError(f"`mission` of the {noun} {name!r} is a mission's name, of one short line.")


class MailboxSettings(BaseModel):
    """One `[mailboxes.NAME]` table of `casework.toml`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    host: Line
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    """By default this is 993 for `tls`, and otherwise 143."""
    security: Literal["tls", "starttls", "none"] = "tls"
    folder: Line = "INBOX"
    user: Line
    password_env: Variable | None = None
    connection: Annotated[str, Field(pattern=CONNECTION_NAME)] | None = None
    """The mailbox signs in with this connection's OAuth token."""
    since: date | None = None
    """Messages that the server received before this day are left alone."""

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if (self.password_env is None) == (self.connection is None):
            raise ValueError("give it either `password_env` or a `connection`")
        return self
