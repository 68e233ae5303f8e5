"""Make and edit missions."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.changes import missions as changes
from casework.core.ledger.changes.audit import with_old_values
from casework.core.model import ids, json_text, limits
from casework.core.model.records import Line, MissionRecord, Name
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor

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
    mission_id, metadata, agents = (
        ids.new_id(),
        stored_metadata(new.metadata),
        stored_agents(actor, new.agents),
    )
    audit_entry = actor.audit_entry("mission.create", mission_id, mission_id, name=new.name)
    await actor.write(audit_entry, changes.create, mission_id, new.name, metadata, agents)
    return await actor.mission(mission_id)


async def edit(actor: Actor, mission_id: str, change: MissionEdit) -> MissionRecord:
    old = await actor.mission(mission_id, Role.ADMIN)
    columns = {
        "name": change.name,
        "metadata": stored_metadata(change.metadata),
        "agents": stored_agents(actor, change.agents),
    }
    given = {name: columns[name] for name in change.model_fields_set}
    detail = with_old_values(change.model_dump(include=given.keys() - {"metadata"}), old.model_dump())
    await actor.write(
        actor.audit_entry("mission.edit", mission_id, mission_id, fields=sorted(given), **detail),
        changes.edit,
        mission_id,
        given,
    )
    return await actor.mission(mission_id)


def stored_metadata(metadata: dict[str, Any]) -> str:
    stored = json_text.dump(metadata)
    limits.check_size("The metadata", len(stored.encode()), limits.METADATA_BYTES, "Keep it to a few labels.")
    return stored


def stored_agents(actor: Actor, slugs: list[str] | None) -> str | None:
    return (
        None
        if slugs is None
        else json_text.dump(sorted({actor.workspace.registry.find(slug).slug for slug in slugs}))
    )
