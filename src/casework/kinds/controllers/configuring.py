"""Configuring a controller's job through the screen that the controller describes."""

import json
from typing import Any, NamedTuple

from casework.core.ledger.queries.jobs import Place
from casework.core.model.errors import Conflict, NotFound
from casework.core.model.fields import Schema
from casework.core.model.records import JobRecord
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.kinds.controllers import calls, configurator
from casework.kinds.controllers.configurator import Command, Configurator
from casework.kinds.controllers.contract import CONFIGURATOR
from casework.kinds.controllers.documents import OpenForm
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.remote_agent import About, Peer
from casework.kinds.controllers.screens import Call
from casework.kinds.controllers.surface_context import RemoteStage


class Opened(NamedTuple):
    place: Place
    peer: Peer
    about: About
    screen: Configurator

    def command(self, name: str) -> Command:
        if name not in self.screen.commands:
            raise Conflict("This part of the configuration is locked now. See the job's Configure tab.")
        return self.screen.commands[name]

    async def schema(self, name: str) -> Schema:
        return await self.command(name).schema(self.peer, self.about)


def is_offered(actor: Actor, job: JobRecord) -> bool:
    peer = actor.workspace.service(Controllers).peers.get(job.agent_slug)
    return peer is not None and peer.has(CONFIGURATOR) and job.reported and actor.can("operator")


async def open_for(actor: Actor, job_id: str) -> Opened:
    place = await actor.place("job", job_id, Role.OPERATOR)
    if not (peer := calls.peer_named(actor, place.agent)).has(CONFIGURATOR):
        raise NotFound(f"The agent {place.agent!r} has no surface {CONFIGURATOR}.")
    about = await RemoteStage.about_of(peer, place.mission_id, actor.who.email, job_id, None)
    return Opened(place, peer, about, await configurator.load(peer, about))


async def send(
    actor: Actor, opened: Opened, name: str, values: Any, idempotency_key: str | None
) -> str | None:
    """Send a command with the revision that was opened. The result is that of `controller_calls.send`."""
    command, form = opened.command(name), OpenForm(await opened.schema(name))
    # A form leaves out a text that was emptied, and the controller has to hear of that.
    emptied = {key: "" for key, it in command.saved.items() if isinstance(it, str) and key not in values}
    form.load("The form", json.dumps(values))
    input = command.payload(emptied | values) | {"revision": opened.screen.revision}
    call = Call(title=command.title, surface=CONFIGURATOR, action=command.action, input=input)
    return await calls.send(actor, opened.place, call, idempotency_key)
