"""The launch form."""

from fastapi import APIRouter, Request, Response

from casework.model import ids
from casework.model.errors import CaseworkError
from casework.model.fields import form_of
from casework.model.text import clean_title
from casework.operations import jobs, missions
from casework.operations.workspace import OWNER, Workspace
from casework.web import problems
from casework.web.console.drawing import go_to, page
from casework.web.console.forms import Filled
from casework.web.given import TheWorkspace

router = APIRouter()


@router.get("/missions/{mission_id}/launch/{slug}")
async def launch_page(workspace: TheWorkspace, mission_id: str, slug: str) -> Response:
    return await _form(workspace, mission_id, slug, None, 200)


@router.post("/missions/{mission_id}/launch/{slug}")
async def launch(workspace: TheWorkspace, request: Request, mission_id: str, slug: str) -> Response:
    filled = await Filled.receive(request, form_of(workspace.roster.find(slug).job.form.schema))
    try:
        title = clean_title(filled.text("title")) or None
        new = jobs.Launch(agent=slug, input=await filled.values(), mission_id=mission_id, title=title)
        # So that a double click starts one job.
        once = f"{clean_title(filled.text('once'))}:{jobs.digest_of(new)}" if filled.text("once") else None
        return go_to(f"/jobs/{(await jobs.start(workspace, new, OWNER, once)).id}")
    except CaseworkError as error:
        filled.refuse(error)
        return await _form(workspace, mission_id, slug, filled, problems.describe(error).status)


async def _form(
    workspace: Workspace, mission_id: str, slug: str, filled: Filled | None, status: int
) -> Response:
    mission, agent = await missions.get(workspace, mission_id), workspace.roster.find(slug).record()
    return await page(
        workspace, "launch.html", status, mission=mission, agent=agent, filled=filled, once=ids.new_id()
    )
