"""The pages of all missions and of one."""

from fastapi import APIRouter, Request, Response

from casework.ledger.queries.common import Window
from casework.ledger.queries.jobs import JobFilter
from casework.model.errors import Invalid
from casework.model.status import Status
from casework.model.text import clean_title
from casework.operations import jobs, missions
from casework.web.console.drawing import go_to, page
from casework.web.given import TheWorkspace

router = APIRouter()


@router.get("/")
async def missions_page(workspace: TheWorkspace, after: str | None = None) -> Response:
    return await page(
        workspace,
        "missions.html",
        missions=await missions.listing(workspace, Window(after, 48)),
        jobs=await jobs.listing(workspace, JobFilter(), Window(limit=8)),
    )


@router.post("/missions")
async def new_mission(workspace: TheWorkspace, request: Request) -> Response:
    name = clean_title((await request.form(max_files=0)).get("name", ""))
    if not name:
        raise Invalid("A mission needs a name. Go back and type one.")
    return go_to(f"/missions/{(await missions.create(workspace, missions.NewMission(name=name))).id}")


@router.get("/missions/{mission_id}")
async def mission_page(
    workspace: TheWorkspace, mission_id: str, status: Status | None = None, after: str | None = None
) -> Response:
    mission = await missions.get(workspace, mission_id)
    return await page(
        workspace,
        "mission.html",
        mission=mission,
        agents=missions.agents(workspace, mission),
        jobs=await jobs.listing(workspace, JobFilter(mission_id, status=status), Window(after, 50)),
        status=status,
    )
