"""Routes for sending an event to a case or a job."""

from casework.features.events import service
from casework.web.api_routing import IdempotencyKey, api_router
from casework.web.dependencies import CurrentActor

router = api_router("cases")


@router.post("/jobs/{job_id}/events", status_code=202)
async def send_job_event(
    actor: CurrentActor, job_id: str, event: service.Event, idempotency_key: IdempotencyKey = None
) -> service.Delivered:
    """For whichever of its cases waits, or comes to wait, for the event's name."""
    return await service.deliver(actor, "job", job_id, event, idempotency_key)


@router.post("/cases/{case_id}/events", status_code=202)
async def send_case_event(
    actor: CurrentActor, case_id: str, event: service.Event, idempotency_key: IdempotencyKey = None
) -> service.Delivered:
    return await service.deliver(actor, "case", case_id, event, idempotency_key)
