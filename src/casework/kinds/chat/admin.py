"""Define chat agents, and the workspace's limit on their workers."""

from casework.core.ledger.changes.audit import with_old_values
from casework.core.model.errors import Conflict, Invalid, NotFound
from casework.core.model.roles import Role
from casework.core.model.text import suggest
from casework.core.workspace.actor import Actor
from casework.kinds.chat.models import ChatAgentRecord, ChatSettings, Governance
from casework.kinds.chat.project_settings import chat_agents_in
from casework.kinds.chat.registry import ChatAgents, faults_of
from casework.kinds.chat.store import queries, threads, workers
from casework.kinds.workflows.published import WorkflowStore


def listing(actor: Actor) -> dict[str, ChatAgentRecord]:
    actor.who.require(Role.ADMIN)
    return actor.workspace.service(ChatAgents).records


def get(actor: Actor, name: str) -> ChatAgentRecord:
    if name not in (known := listing(actor)):
        raise NotFound(f"There is no chat agent {name!r}. {suggest(name, known)}")
    return known[name]


async def save(actor: Actor, name: str, settings: ChatSettings) -> ChatAgentRecord:
    """Save a chat agent.

    What is taken away is refused from the next call on, also in turns and workers that are running.
    """
    workspace, known = actor.workspace, listing(actor).get(name)
    faults = faults_of(
        name, settings, workspace.registry.settings, workspace.service(WorkflowStore).environment
    )
    if new := [it for it in faults if known is None or it not in known.faults]:
        raise Invalid(" ".join(new))
    await _store(actor, name, settings.model_dump_json(exclude_defaults=True))
    return get(actor, name)


async def delete(actor: Actor, name: str) -> None:
    """Delete a chat agent. Its threads can still be read."""
    await _store(actor, get(actor, name).name, None)


async def governance(actor: Actor) -> Governance:
    return await actor.ledger.read(queries.governance_of)


async def govern(actor: Actor, change: Governance) -> Governance:
    """Change the workspace's limit on workers. A lower limit ends no worker that is running."""
    actor.who.require(Role.ADMIN)
    detail = with_old_values(change.model_dump(exclude_unset=True), (await governance(actor)).model_dump())
    await actor.write(
        actor.audit_entry("governance.change", "workspace", **detail),
        workers.govern,
        change,
    )
    return await governance(actor)


async def _store(actor: Actor, name: str, settings: str | None) -> None:
    if name in chat_agents_in(actor.workspace.registry.settings):
        raise Conflict(f"The chat agent {name!r} is defined in casework.toml. Change it there.")
    audit_entry = actor.audit_entry("chat_agent.save" if settings else "chat_agent.delete", name)
    await actor.write(audit_entry, threads.save_agent, name, settings)
    await actor.workspace.service(ChatAgents).refresh()
