"""Making, editing and reading missions."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from casework.ledger.changes import missions as changes
from casework.ledger.queries import missions as queries
from casework.ledger.queries.common import Window
from casework.model import json_text, limits
from casework.model.records import AgentRecord, Line, MissionRecord, Page
from casework.operations.workspace import Workspace

Name = Annotated[Line, StringConstraints(strip_whitespace=True)]
Slugs = Annotated[list[Line] | None, Field(description="The agents that may work on it; null means all.")]


class NewMission(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    metadata: dict[str, Any] = {}
    agents: Slugs = None


class MissionEdit(NewMission):
    """What is left out stays as it is."""

    name: Name = Field(default="", validate_default=False)


async def create(workspace: Workspace, new: NewMission) -> MissionRecord:
    mission_id = await workspace.ledger.write(
        changes.create, new.name, _metadata(new.metadata), _agents(workspace, new.agents)
    )
    return await get(workspace, mission_id)


async def edit(workspace: Workspace, mission_id: str, change: MissionEdit) -> MissionRecord:
    columns = {
        "name": change.name,
        "metadata": _metadata(change.metadata),
        "agents": _agents(workspace, change.agents),
    }
    await workspace.ledger.write(
        changes.edit, mission_id, {name: columns[name] for name in change.model_fields_set}
    )
    return await get(workspace, mission_id)


async def get(workspace: Workspace, mission_id: str) -> MissionRecord:
    return await workspace.ledger.read(queries.one, mission_id)


async def listing(workspace: Workspace, window: Window) -> Page[MissionRecord]:
    return await workspace.ledger.read(queries.many, window)


def agents(workspace: Workspace, mission: MissionRecord | None = None) -> list[AgentRecord]:
    """The agents that are loaded, or those of them that may work on `mission`."""
    allowed = None if mission is None else mission.agents
    loaded = sorted(workspace.roster.agents.items())
    return [agent.record() for slug, agent in loaded if allowed is None or slug in allowed]


def _metadata(metadata: dict[str, Any]) -> str:
    stored = json_text.dump(metadata)
    limits.check_size("The metadata", len(stored.encode()), limits.METADATA_BYTES, "Keep it to a few labels.")
    return stored


def _agents(workspace: Workspace, slugs: list[str] | None) -> str | None:
    return (
        None
        if slugs is None
        else json_text.dump(sorted({workspace.roster.find(slug).slug for slug in slugs}))
    )
