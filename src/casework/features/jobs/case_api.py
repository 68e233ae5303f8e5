"""Routes for reading, stopping and retrying cases."""

from pydantic import BaseModel

from casework.core.model.records import CaseDetail, CaseRow, Line, Page, Said
from casework.features.jobs import cases
from casework.features.jobs.dependencies import WantedCases
from casework.web.api_routing import Paging, api_router, slice_of
from casework.web.dependencies import CurrentActor

router = api_router("cases")


class OfCause(BaseModel):
    cause: Line


@router.get("/jobs/{job_id}/cases")
async def list_cases(actor: CurrentActor, job_id: str, paging: Paging, wanted: WantedCases) -> Page[CaseRow]:
    """Without their items, results and steps."""
    return await cases.rows(actor, job_id, wanted, paging)


@router.get("/cases/{case_id}")
async def get_case(actor: CurrentActor, case_id: str) -> CaseDetail:
    return await cases.get(actor, case_id)


@router.get("/steps/{step_id}/conversation")
async def get_conversation(actor: CurrentActor, step_id: str, paging: Paging) -> Page[Said]:
    """All that a model call is part of. Each tool call in it has exactly one result."""
    messages = await cases.conversation_at(actor, step_id)
    return slice_of(messages, paging)


@router.post("/jobs/{job_id}/cases/stop")
async def stop_cases(actor: CurrentActor, job_id: str, chosen: cases.Chosen) -> cases.Affected:
    return await cases.stop(actor, job_id, chosen)


@router.post("/jobs/{job_id}/cases/retry")
async def retry_cases(actor: CurrentActor, job_id: str, chosen: cases.Retry) -> cases.Affected:
    return await cases.retry(actor, job_id, chosen)


@router.post("/missions/{mission_id}/cases/retry")
async def retry_mission_cases(actor: CurrentActor, mission_id: str, chosen: OfCause) -> cases.Affected:
    return await cases.retry_in_mission(actor, mission_id, chosen.cause)
