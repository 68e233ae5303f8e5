"""Routes for missions and agents."""

from casework.model.records import AgentRecord, MissionRecord, Page
from casework.operations import missions
from casework.web.api.common import Paging, api_router
from casework.web.given import TheWorkspace

router = api_router("missions")


@router.post("/missions", status_code=201)
async def create_mission(workspace: TheWorkspace, mission: missions.NewMission) -> MissionRecord:
    return await missions.create(workspace, mission)


@router.get("/missions")
async def list_missions(workspace: TheWorkspace, window: Paging) -> Page[MissionRecord]:
    return await missions.listing(workspace, window)


@router.get("/missions/{mission_id}")
async def get_mission(workspace: TheWorkspace, mission_id: str) -> MissionRecord:
    return await missions.get(workspace, mission_id)


@router.patch("/missions/{mission_id}")
async def edit_mission(
    workspace: TheWorkspace, mission_id: str, change: missions.MissionEdit
) -> MissionRecord:
    return await missions.edit(workspace, mission_id, change)


@router.get("/agents")
async def list_agents(workspace: TheWorkspace, window: Paging) -> Page[AgentRecord]:
    rest = [agent for agent in missions.agents(workspace) if agent.slug > (window.after or "")]
    return Page(
        items=rest[: window.limit], next=rest[window.limit - 1].slug if len(rest) > window.limit else None
    )


@router.get("/agents/{slug}")
async def get_agent(workspace: TheWorkspace, slug: str) -> AgentRecord:
    return workspace.roster.find(slug).record()
