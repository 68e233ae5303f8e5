"""Making, editing and reading missions, and which agents they have."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from casework.ledger.changes import missions as changes
from casework.ledger.changes.audit import with_old_values
from casework.ledger.queries import missions as queries
from casework.ledger.queries.common import Window
from casework.model import ids, json_text, limits
from casework.model.errors import Invalid
from casework.model.people import Role
from casework.model.records import Line, MissionRecord, Name, Page
from casework.operations.actor import Actor
from casework.runtime.definition import Definition
from casework.runtime.resources import Shape
from casework.runtime.roster import Roster

Slugs = Annotated[list[Line] | None, Field(description="The agents that may work on it; null means all.")]


class NewMission(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    metadata: dict[str, Any] = {}
    agents: Slugs = None


class MissionEdit(NewMission):
    """What is left out stays as it is."""

    name: Name = Field(default="", validate_default=False)


async def create(actor: Actor, new: NewMission) -> MissionRecord:
    actor.who.require(Role.ADMIN)
    mission_id, metadata, agents = ids.new_id(), _metadata(new.metadata), _agents(actor, new.agents)
    deed = actor.deed("mission.create", mission_id, mission_id, name=new.name)
    await actor.do(deed, changes.create, mission_id, new.name, metadata, agents)
    return await actor.mission(mission_id)


async def edit(actor: Actor, mission_id: str, change: MissionEdit) -> MissionRecord:
    old = await actor.mission(mission_id, Role.ADMIN)
    columns = {
        "name": change.name,
        "metadata": _metadata(change.metadata),
        "agents": _agents(actor, change.agents),
    }
    given = {name: columns[name] for name in change.model_fields_set}
    detail = with_old_values(change.model_dump(include=given.keys() - {"metadata"}), old.model_dump())
    await actor.do(
        actor.deed("mission.edit", mission_id, mission_id, fields=sorted(given), **detail),
        changes.edit,
        mission_id,
        given,
    )
    return await actor.mission(mission_id)


async def listing(actor: Actor, window: Window) -> Page[MissionRecord]:
    return await actor.ledger.read(queries.many, actor.missions, window)


async def to_work_in(actor: Actor, mission_id: str | None) -> str:
    """The mission in which they start something: the one named, or else the workspace's first."""
    default = actor.workspace.default_mission_id
    if mission_id is not None:
        return (await actor.mission(mission_id, Role.OPERATOR)).id
    actor.who.require(Role.OPERATOR)
    if not actor.who.sees(default):
        raise Invalid("You are not one of the first mission's people. Name one of yours in `mission_id`.")
    return default


def agents_in(actor: Actor, mission: MissionRecord) -> list[Definition]:
    loaded = sorted(actor.workspace.roster.agents.items())
    return [agent for slug, agent in loaded if mission.agents is None or slug in mission.agents]


async def agents(actor: Actor) -> list[Definition]:
    """Those that may work on any mission that they see."""
    if actor.missions is None:
        return [agent for _, agent in sorted(actor.workspace.roster.agents.items())]
    theirs = (await listing(actor, Window(limit=len(actor.missions) + 1))).items
    return sorted({it for mission in theirs for it in agents_in(actor, mission)}, key=lambda it: it.slug)


async def agent(actor: Actor, slug: str) -> Definition:
    if actor.missions is None:
        return actor.workspace.roster.find(slug)
    return Roster({agent.slug: agent for agent in await agents(actor)}).find(slug)


def _metadata(metadata: dict[str, Any]) -> str:
    stored = json_text.dump(metadata)
    limits.check_size("The metadata", len(stored.encode()), limits.METADATA_BYTES, "Keep it to a few labels.")
    return stored


def _agents(actor: Actor, slugs: list[str] | None) -> str | None:
    return (
        None
        if slugs is None
        else json_text.dump(sorted({actor.workspace.roster.find(slug).slug for slug in slugs}))
    )


def resources_in(actor: Actor, mission: MissionRecord) -> dict[str, Shape[Any]]:
    return {name: it for agent in agents_in(actor, mission) for name, it in agent.resources.items()}
