"""Connect remote controllers, and see how they are."""

import secrets
from typing import Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, model_validator

from casework.core.ledger.changes import audit
from casework.core.ledger.queries.common import found, moment
from casework.core.model import ids
from casework.core.model.records import Name
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.people.credentials import digest
from casework.kinds.controllers import discovery
from casework.kinds.controllers.connection import ControllerConnection
from casework.kinds.controllers.discovery import Address, ApiKey
from casework.kinds.controllers.keys import ISSUER
from casework.kinds.controllers.models import ControllerAgent, ControllerRecord
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.remote_agent import RemoteAgent
from casework.kinds.controllers.store import controllers as changes

KEYS_PATH = "/.well-known/jwks.json"


class NewController(BaseModel):
    """Without `url`, it gets a key with which it registers by itself."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = None
    url: Address | None = None
    api_key: ApiKey | None = Field(default=None, description="The one that it takes as X-API-Key.")

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if (self.url is None) != (self.api_key is None) or not (self.url or self.name):
            raise ValueError("give `url` and `api_key`, or only a `name`")
        return self


def listing(actor: Actor) -> dict[str, ControllerRecord]:
    actor.who.require(Role.ADMIN)
    return {it: get(actor, it) for it in actor.workspace.service(Controllers).rows}


def get(actor: Actor, controller_id: str) -> ControllerRecord:
    actor.who.require(Role.ADMIN)
    known = actor.workspace.service(Controllers)
    row = found(known.rows.get(controller_id), "controller", controller_id)
    return ControllerRecord(
        id=row.id,
        name=row.name,
        url=row.url,
        health="waiting" if row.checked_at is None else "down" if row.trouble else "up",
        trouble=row.trouble,
        since=moment(row.checked_at),
        agents=[_described(it) for it in known.agents_of(row.id) if not it.card.gone],
    )


async def add(actor: Actor, new: NewController) -> ControllerRecord:
    """Connect a controller. An address that is known already is read again, and keeps its agents and jobs."""
    actor.who.require(Role.ADMIN)
    known, name = actor.workspace.service(Controllers), new.name or urlsplit(new.url or "").netloc
    if new.url is None or new.api_key is None:
        await actor.write(
            actor.audit_entry("controller.add", made := ids.new_id(), name=name), changes.add, made, name
        )
        await known.refresh()
        return await renew_key(actor, made)
    link = ControllerConnection(name, new.url, new.api_key)
    cards = await discovery.cards_at(link)
    await discovery.check_key(link)
    controller_id = next((it.id for it in known.rows.values() if it.url == new.url), None)
    audit_entry = actor.audit_entry("controller.add", controller_id or ids.new_id(), name=name, url=new.url)
    await (
        actor.ledger.write(audit.record, audit_entry)
        if controller_id
        else actor.write(audit_entry, changes.add, audit_entry.subject, name)
    )
    columns = {"url": new.url, "api_key": actor.workspace.vault.seal(new.api_key), "trouble": None}
    await known.register(audit_entry.subject, columns | {"checked_at": actor.ledger.clock.now()}, cards)
    return get(actor, audit_entry.subject)


async def renew_key(actor: Actor, controller_id: str) -> ControllerRecord:
    """Give a controller a new key. The old one ends at once."""
    workspace, record, key = actor.workspace, get(actor, controller_id), f"cwc_{secrets.token_urlsafe(32)}"
    await actor.write(
        actor.audit_entry("controller.key", record.id), changes.change, record.id, {"key_digest": digest(key)}
    )
    await workspace.service(Controllers).refresh()
    settings = {
        "SUPERVAIZE_API_URL": workspace.url,
        "SUPERVAIZE_WORKSPACE_ID": workspace.default_mission_id,
        "SUPERVAIZE_API_KEY": key,
        "SUPERVAIZER_WORKSPACE_AUTH_REQUIRED": "true",
        "SUPERVAIZER_WORKSPACE_AUTH_ISSUER": ISSUER,
        "SUPERVAIZER_WORKSPACE_AUTH_JWKS_URL": workspace.url + KEYS_PATH,
    }
    return record.model_copy(update={"settings": "".join(f"{k}={v}\n" for k, v in settings.items())})


async def remove(actor: Actor, controller_id: str) -> None:
    record = get(actor, controller_id)
    await actor.write(
        actor.audit_entry("controller.remove", record.id, name=record.name), changes.remove, record.id
    )
    await actor.workspace.service(Controllers).refresh()


def _described(remote_agent: RemoteAgent) -> ControllerAgent:
    card, can = remote_agent.card, remote_agent.card.capabilities
    return ControllerAgent(
        slug=remote_agent.slug,
        own_slug=card.slug,
        title=card.name or card.slug,
        surfaces=can.surfaces,
        actions={it.id: it.mutating for it in can.actions},
        lanes=[it.id for it in can.case_lanes],
        artifact_types=[it.type for it in can.artifact_types],
        resources=[it.id for it in card.resources],
        datasets=[it.id for it in card.datasets],
        parameters=[it.name for it in card.parameters_setup],
        rule_checkpoints=can.rule_checkpoints is not None,
    )
