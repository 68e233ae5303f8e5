"""Routes for jobs and their cases."""

from typing import Annotated

from fastapi import Header, Query, Response

from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.jobs import JobFilter
from casework.model import limits
from casework.model.records import CaseDetail, JobRecord, JobState, Page
from casework.model.status import Status
from casework.operations import cases, jobs
from casework.operations.workspace import OWNER
from casework.web.api.common import Paging, api_router
from casework.web.given import TheWorkspace

router = api_router("jobs")


@router.post("/jobs", status_code=202)
async def start_job(
    workspace: TheWorkspace,
    launch: jobs.Launch,
    response: Response,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=limits.TITLE_CHARS)] = None,
) -> jobs.Started:
    """The same `Idempotency-Key` gives the same job, however much later; with another body, 422."""
    started = await jobs.start(workspace, launch, OWNER, idempotency_key)
    response.headers["location"] = f"/api/jobs/{started.id}"
    return started


@router.get("/jobs")
async def list_jobs(
    workspace: TheWorkspace,
    window: Paging,
    mission_id: str | None = None,
    agent: str | None = None,
    status: Status | None = None,
) -> Page[JobRecord]:
    """Newest first, without their results."""
    return await jobs.listing(workspace, JobFilter(mission_id, agent, status), window)


@router.get("/jobs/{job_id}")
async def get_job(
    workspace: TheWorkspace, job_id: str, wait: Annotated[float, Query(ge=0, le=limits.POLL_SECONDS)] = 0
) -> JobRecord:
    """With `wait`, answer once the job has ended or needs a person, or after that many seconds."""
    return await (jobs.at_rest(workspace, job_id, wait) if wait else jobs.get(workspace, job_id))


@router.get("/jobs/{job_id}/state")
async def get_job_state(
    workspace: TheWorkspace,
    job_id: str,
    window: Paging,
    lane: str | None = None,
    status: Status | None = None,
) -> JobState:
    """The job with one page of its cases, their steps and their outputs."""
    return await jobs.state(workspace, job_id, CaseFilter(lane, status), window)


@router.post("/jobs/{job_id}/stop")
async def stop_job(workspace: TheWorkspace, job_id: str) -> JobRecord:
    """Interrupt running steps and cancel what waits."""
    return await jobs.stop(workspace, job_id, OWNER)


@router.post("/jobs/{job_id}/retry")
async def retry_job(workspace: TheWorkspace, job_id: str) -> JobRecord:
    """Run the failed cases again from their failed steps."""
    return await jobs.retry(workspace, job_id)


@router.get("/cases/{case_id}")
async def get_case(workspace: TheWorkspace, case_id: str) -> CaseDetail:
    return await cases.get(workspace, case_id)
