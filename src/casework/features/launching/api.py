"""Routes for starting jobs: at once, from a draft, or again."""

from fastapi import Response

from casework.core.model.blocks import Surface
from casework.core.model.records import JobRecord
from casework.core.workspace.launch import Plan, Started
from casework.features.launching import service
from casework.features.screens import service as screens
from casework.web.api_routing import IdempotencyKey, api_router
from casework.web.dependencies import CurrentActor

router = api_router("launching")


@router.post("/jobs", status_code=202)
async def start_job(
    actor: CurrentActor, launch: service.Launch, response: Response, idempotency_key: IdempotencyKey = None
) -> Started:
    """The same `Idempotency-Key` gives the same job, however much later; with another body, 422."""
    started = await service.create(actor, launch, idempotency_key)
    response.headers["location"] = f"/api/jobs/{started.id}"
    return started


@router.post("/jobs/preview")
async def preview_job(actor: CurrentActor, plan: Plan) -> Surface:
    return await screens.preview(actor, plan)


@router.get("/jobs/{job_id}/input")
async def get_job_input(actor: CurrentActor, job_id: str) -> service.JobInput:
    return await service.input_of(actor, job_id)


@router.put("/jobs/{job_id}/input")
async def configure_draft(actor: CurrentActor, job_id: str, new: service.Configuration) -> service.JobInput:
    """409 if `revision` is not the latest."""
    return await service.configure(actor, job_id, new)


@router.post("/jobs/{job_id}/start")
async def start_draft(actor: CurrentActor, job_id: str, when: service.Start | None = None) -> JobRecord:
    return await service.start(actor, job_id, when or service.Start())


@router.post("/jobs/{job_id}/again", status_code=202)
async def run_job_again(actor: CurrentActor, job_id: str, idempotency_key: IdempotencyKey = None) -> Started:
    return await service.run_again(actor, job_id, idempotency_key)
