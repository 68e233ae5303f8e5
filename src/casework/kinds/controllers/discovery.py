"""Learn a controller's agents: from its cards, or from its handshake."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.records import Line
from casework.core.runtime.values.forms import checked
from casework.kinds.controllers.connection import ControllerConnection
from casework.kinds.controllers.contract import Card
from casework.kinds.controllers.contract_fields import Caption, ContractModel, TheirId
from casework.kinds.controllers.remote_agent import path_of


def _address(url: str) -> str:
    parts = urlsplit(url := url.strip().rstrip("/"))
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.query
        or parts.fragment
        or parts.username
        or parts.port == 0
    ):
        raise ValueError("write the controller's address, such as https://agents.example:8000")
    return url


Address = Annotated[Line, AfterValidator(_address)]
ApiKey = Annotated[str, Field(pattern=r"^[!-~]{1,2000}$")]
Several = Field(max_length=limits.CONTROLLER_AGENTS)


class _Listed(ContractModel):
    agent_card_url: Caption


class _Listing(ContractModel):
    agents: Annotated[list[_Listed], Several]


class Registered(ContractModel, extra="allow"):
    slug: TheirId
    supervaizer_v2: dict[str, Any] | None = None


class Registration(ContractModel):
    """The details of `server.register`."""

    server_id: Caption
    url: Address
    api_key: ApiKey
    public_key: Annotated[str, Field(max_length=10_000, pattern=r"^[ -~\r\n]*$")] = ""
    agents: Annotated[list[Registered], Several]


async def cards_at(link: ControllerConnection) -> list[Card]:
    cards = []
    for listed in link.read(_Listing, await link.json("/.well-known/agents.json")).agents:
        written = await link.json(path_of(link.url, listed.agent_card_url))
        try:
            declared = written["supervaizer"]["v2"]
            around = {
                "slug": declared["agent"]["slug"],
                "name": written.get("name"),
                "description": written.get("description"),
            }
        except (KeyError, TypeError):
            continue
        cards.append(link.read(Card, declared | around))
    return _some(cards)


async def check_key(link: ControllerConnection) -> None:
    """Check that the controller takes our key, with a call that does nothing.

    Its cards are public, so reading them does not show that.
    """
    await link.json("/a2a", {"jsonrpc": "2.0", "id": 0, "method": "casework/ping"})


def cards_in(registration: Registration) -> list[Card]:
    around = {"slug", "name", "description", "parameters_setup", "billing_catalog"}
    agents = registration.agents
    return _some(
        [
            checked(Card, (it.supervaizer_v2 or {"gone": True}) | it.model_dump(include=around))
            for it in agents
        ]
    )


def _some(cards: list[Card]) -> list[Card]:
    if all(it.gone for it in cards):
        raise Invalid(
            "The controller has no agent with a Supervaizer v2 registration. "
            "Give each a supervaizer_v2_registration."
        )
    return cards
