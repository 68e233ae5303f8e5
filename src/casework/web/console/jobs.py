"""The pages of a job and of a case."""

from fastapi import APIRouter, Response

from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import Window
from casework.ledger.queries.questions import InboxFilter
from casework.model import ids
from casework.model.records import JobRecord
from casework.model.status import Status
from casework.model.text import label
from casework.operations import cases, inbox, jobs, missions
from casework.operations.workspace import OWNER, Workspace
from casework.web.console.drawing import go_to, page
from casework.web.console.previews import previews_of
from casework.web.given import TheWorkspace

router = APIRouter()

_DELIVERABLES = 5


@router.get("/jobs/{job_id}")
async def job_page(
    workspace: TheWorkspace,
    job_id: str,
    lane: str | None = None,
    status: Status | None = None,
    after: str | None = None,
) -> Response:
    job = await jobs.detail(workspace, job_id)
    labels, window = _lanes(workspace, job), Window(after, 100 if lane or status else 25)
    shown = [name for name in labels if lane in (None, name) and (status is None or job.lanes[name][status])]
    delivered = []
    if "deliverable" in labels and not (lane or status):
        state = await jobs.state(workspace, job_id, CaseFilter("deliverable"), Window(limit=100))
        delivered = [
            step for case in state.cases[-_DELIVERABLES:][::-1] for step in case.steps if step.outputs
        ]
    return await page(
        workspace,
        "job.html",
        job=job,
        mission=await missions.get(workspace, job.mission_id),
        labels=labels,
        lanes={name: await cases.rows(workspace, job_id, CaseFilter(name, status), window) for name in shown},
        lane=lane,
        status=status,
        questions=await inbox.size(workspace, InboxFilter(job_id)),
        delivered=delivered,
        previews=await previews_of(workspace, [*delivered, *job.steps]),
    )


@router.get("/jobs/{job_id}/input")
async def input_page(workspace: TheWorkspace, job_id: str) -> Response:
    job = await jobs.get(workspace, job_id)
    mission, values = (
        await missions.get(workspace, job.mission_id),
        await jobs.launch_input(workspace, job_id),
    )
    return await page(workspace, "input.html", job=job, mission=mission, values=values)


@router.post("/jobs/{job_id}/stop")
async def stop(workspace: TheWorkspace, job_id: str) -> Response:
    await jobs.stop(workspace, job_id, OWNER)
    return go_to(f"/jobs/{job_id}")


@router.post("/jobs/{job_id}/retry")
async def retry(workspace: TheWorkspace, job_id: str) -> Response:
    await jobs.retry(workspace, job_id)
    return go_to(f"/jobs/{job_id}")


@router.get("/cases/{case_id}")
async def case_page(workspace: TheWorkspace, case_id: str) -> Response:
    if ids.is_root(case_id):
        return go_to(f"/jobs/{ids.job_of(case_id)}")
    case = await cases.get(workspace, case_id)
    job = await jobs.get(workspace, case.job_id)
    return await page(
        workspace,
        "case.html",
        case=case,
        job=job,
        mission=await missions.get(workspace, job.mission_id),
        lane=_lanes(workspace, job)[case.lane],
        previews=await previews_of(workspace, case.steps),
    )


def _lanes(workspace: Workspace, job: JobRecord) -> dict[str, str]:
    """The labels of the lanes that have cases, in the agent's order."""
    agent = workspace.roster.agents.get(job.agent_slug)
    declared = {name: text for name, text in (agent.lanes if agent else {}).items() if name in job.lanes}
    return declared | {name: label(name) for name in job.lanes if name not in declared}
