"""Look up the missions and the agents that a person may use."""

from typing import Any

from casework.core.ledger.queries import missions as queries
from casework.core.ledger.queries.common import FULL_PAGE, PageRequest
from casework.core.model.errors import Invalid
from casework.core.model.records import MissionRecord, Page
from casework.core.model.roles import Role
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.project.resource_schema import ResourceSchema
from casework.core.workspace.actor import Actor


async def listing(actor: Actor, paging: PageRequest) -> Page[MissionRecord]:
    return await actor.ledger.read(queries.many, actor.missions, paging)


async def to_work_in(actor: Actor, mission_id: str | None) -> str:
    """Return the mission in which a person starts something: the one that is named, or else the workspace's
    first.
    """
    default = actor.workspace.default_mission_id
    if mission_id is not None:
        return (await actor.mission(mission_id, Role.OPERATOR)).id
    actor.who.require(Role.OPERATOR)
    if not actor.who.sees(default):
        raise Invalid("You are not one of the first mission's people. Name one of yours in `mission_id`.")
    return default


def agents_in(actor: Actor, mission: MissionRecord) -> list[AgentDefinition]:
    loaded = sorted(actor.workspace.registry.agents.items())
    return [agent for slug, agent in loaded if mission.agents is None or slug in mission.agents]


async def agents(actor: Actor) -> list[AgentDefinition]:
    """Return the agents that may work on any of the missions that the person sees."""
    if actor.missions is None:
        return [agent for _, agent in sorted(actor.workspace.registry.agents.items())]
    theirs = (await listing(actor, PageRequest(limit=len(actor.missions) + 1))).items
    return sorted({it for mission in theirs for it in agents_in(actor, mission)}, key=lambda it: it.slug)


async def agent(actor: Actor, slug: str) -> AgentDefinition:
    if actor.missions is None:
        return actor.workspace.registry.find(slug)
    return AgentRegistry({agent.slug: agent for agent in await agents(actor)}).find(slug)


def resources_in(actor: Actor, mission: MissionRecord) -> dict[str, ResourceSchema[Any]]:
    return {name: it for agent in agents_in(actor, mission) for name, it in agent.resources.items()}


async def names_by_id(actor: Actor) -> dict[str, str]:
    return {mission.id: mission.name for mission in (await listing(actor, FULL_PAGE)).items}
