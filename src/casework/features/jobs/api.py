"""Routes for following and controlling jobs."""

from fastapi import Response

from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model.records import JobRecord, JobState, Page
from casework.core.model.status import Status
from casework.features.jobs import exports, service
from casework.features.jobs.dependencies import WantedCases
from casework.spreadsheets.export import ExportFormat
from casework.web.api_routing import Paging, Wait, api_router
from casework.web.dependencies import CurrentActor
from casework.web.downloads import ANY_CONTENT, serve_export

router = api_router("jobs")


@router.get("/jobs")
async def list_jobs(
    actor: CurrentActor,
    paging: Paging,
    mission_id: str | None = None,
    agent: str | None = None,
    status: Status | None = None,
    paused: bool | None = None,
) -> Page[JobRecord]:
    """Newest first, without their results."""
    return await service.listing(actor, JobFilter(mission_id, agent, status, paused), paging)


@router.get("/jobs/{job_id}")
async def get_job(actor: CurrentActor, job_id: str, wait: Wait = 0) -> JobRecord:
    """With `wait`, answer once the job has ended or needs a person, or after that many seconds."""
    return await (service.at_rest(actor, job_id, wait) if wait else actor.job(job_id))


@router.get("/jobs/{job_id}/state")
async def get_job_state(actor: CurrentActor, job_id: str, paging: Paging, wanted: WantedCases) -> JobState:
    """The job with one page of its cases, their steps and their outputs."""
    return await service.state(actor, job_id, wanted, paging)


@router.post("/jobs/{job_id}/stop")
async def stop_job(actor: CurrentActor, job_id: str) -> JobRecord:
    """Interrupt running steps and cancel what waits."""
    return await service.stop(actor, job_id)


@router.post("/jobs/{job_id}/pause")
async def pause_job(actor: CurrentActor, job_id: str) -> JobRecord:
    return await service.pause(actor, job_id, True)


@router.post("/jobs/{job_id}/resume")
async def resume_job(actor: CurrentActor, job_id: str, stopped: bool = False) -> JobRecord:
    """Go on after a pause. Only with `stopped=true` does a stopped job go on."""
    return await (service.resume_stopped(actor, job_id) if stopped else service.pause(actor, job_id, False))


@router.post("/jobs/{job_id}/retry")
async def retry_job(actor: CurrentActor, job_id: str) -> JobRecord:
    """Run the failed cases again from their failed steps."""
    return await service.retry(actor, job_id)


@router.get("/jobs/{job_id}/export", **ANY_CONTENT)
async def export_job(
    actor: CurrentActor, job_id: str, wanted: WantedCases, format: ExportFormat = "csv"
) -> Response:
    return serve_export(await exports.of_job(actor, job_id, format, wanted))


@router.delete("/jobs/{job_id}", status_code=204)
async def delete_job(actor: CurrentActor, job_id: str) -> None:
    await service.delete(actor, job_id)
