"""Routes for starting jobs: at once, from a draft, again, and on a schedule."""

from fastapi import Response

from casework.model.blocks import Surface
from casework.model.records import JobRecord, Page, ScheduleRecord
from casework.operations import launching, schedules, surfaces
from casework.web.api.common import IdempotencyKey, Paging, api_router
from casework.web.given import TheActor

router = api_router("launching")


@router.post("/jobs", status_code=202)
async def start_job(
    actor: TheActor, launch: launching.Launch, response: Response, idempotency_key: IdempotencyKey = None
) -> launching.Started:
    """The same `Idempotency-Key` gives the same job, however much later; with another body, 422."""
    started = await launching.create(actor, launch, idempotency_key)
    response.headers["location"] = f"/api/jobs/{started.id}"
    return started


@router.post("/jobs/preview")
async def preview_job(actor: TheActor, plan: launching.Plan) -> Surface:
    return await surfaces.preview(actor, plan)


@router.get("/jobs/{job_id}/input")
async def get_job_input(actor: TheActor, job_id: str) -> launching.JobInput:
    return await launching.input_of(actor, job_id)


@router.put("/jobs/{job_id}/input")
async def configure_draft(actor: TheActor, job_id: str, new: launching.Configuration) -> launching.JobInput:
    """409 if `revision` is not the latest."""
    return await launching.configure(actor, job_id, new)


@router.post("/jobs/{job_id}/start")
async def start_draft(actor: TheActor, job_id: str, when: launching.Start | None = None) -> JobRecord:
    return await launching.start(actor, job_id, when or launching.Start())


@router.post("/jobs/{job_id}/again", status_code=202)
async def run_job_again(
    actor: TheActor, job_id: str, idempotency_key: IdempotencyKey = None
) -> launching.Started:
    return await launching.run_again(actor, job_id, idempotency_key)


@router.post("/schedules", status_code=201)
async def create_schedule(actor: TheActor, new: schedules.NewSchedule) -> ScheduleRecord:
    return await schedules.create(actor, new)


@router.get("/schedules")
async def list_schedules(
    actor: TheActor, window: Paging, mission_id: str | None = None
) -> Page[ScheduleRecord]:
    return await schedules.listing(actor, mission_id, window)


@router.patch("/schedules/{schedule_id}")
async def edit_schedule(actor: TheActor, schedule_id: str, change: schedules.ScheduleEdit) -> ScheduleRecord:
    return await schedules.edit(actor, schedule_id, change)


@router.delete("/schedules/{schedule_id}", status_code=204)
async def delete_schedule(actor: TheActor, schedule_id: str) -> None:
    await schedules.delete(actor, schedule_id)
