"""Routes for missions and agents."""

from casework.core.model.records import AgentRecord, MissionRecord, Page
from casework.core.workspace import missions
from casework.features.missions import service
from casework.features.missions.service import MissionEdit, NewMission
from casework.web.api_routing import Paging, api_router, page_of
from casework.web.dependencies import CurrentActor

router = api_router("missions")


@router.post("/missions", status_code=201)
async def create_mission(actor: CurrentActor, mission: NewMission) -> MissionRecord:
    return await service.create(actor, mission)


@router.get("/missions")
async def list_missions(actor: CurrentActor, paging: Paging) -> Page[MissionRecord]:
    return await missions.listing(actor, paging)


@router.get("/missions/{mission_id}")
async def get_mission(actor: CurrentActor, mission_id: str) -> MissionRecord:
    return await actor.mission(mission_id)


@router.patch("/missions/{mission_id}")
async def edit_mission(actor: CurrentActor, mission_id: str, change: MissionEdit) -> MissionRecord:
    return await service.edit(actor, mission_id, change)


@router.get("/agents")
async def list_agents(actor: CurrentActor, paging: Paging) -> Page[AgentRecord]:
    return page_of({agent.slug: agent.record() for agent in await missions.agents(actor)}, paging)


@router.get("/agents/{slug}")
async def get_agent(actor: CurrentActor, slug: str) -> AgentRecord:
    return (await missions.agent(actor, slug)).record()
