"""Configure a controller's job through the screen that the controller describes."""

import json
from typing import Any, NamedTuple

from casework.core.ledger.queries.jobs import JobOwnership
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
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent
from casework.kinds.controllers.screens import Call
from casework.kinds.controllers.surface_context import RemoteSurfaceContext


class Opened(NamedTuple):
    ownership: JobOwnership
    remote_agent: RemoteAgent
    call_context: CallContext
    screen: Configurator

    def command(self, name: str) -> Command:
        if name not in self.screen.commands:
            raise Conflict("This part of the configuration is locked now. See the job's Configure tab.")
        return self.screen.commands[name]

    async def schema(self, name: str) -> Schema:
        return await self.command(name).schema(self.remote_agent, self.call_context)


def is_offered(actor: Actor, job: JobRecord) -> bool:
    """Return whether the job has a configurator. A draft has one too, so that its start can use it."""
    remote_agent = actor.workspace.service(Controllers).remote_agents.get(job.agent_slug)
    has_configurator = remote_agent is not None and remote_agent.has(CONFIGURATOR)
    return has_configurator and (job.reported or job.draft) and actor.can("operator")


async def open_for(actor: Actor, job_id: str) -> Opened:
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    if not (remote_agent := calls.peer_named(actor, ownership.agent)).has(CONFIGURATOR):
        raise NotFound(f"The agent {ownership.agent!r} has no surface {CONFIGURATOR}.")
    call_context = await RemoteSurfaceContext.call_context_of(
        remote_agent, ownership.mission_id, actor.who.email, job_id, None
    )
    return Opened(ownership, remote_agent, call_context, await configurator.load(remote_agent, call_context))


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
    return await calls.send(actor, opened.ownership, call, idempotency_key)
