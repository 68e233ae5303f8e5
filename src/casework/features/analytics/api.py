"""Routes for the analytics of a job or a mission."""

from typing import Annotated

from fastapi import Query

from casework.features.analytics import service
from casework.features.analytics.models import Analytics
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("surfaces")

Whole = Annotated[bool, Query(description="Read every case, however many there are.")]


@router.get("/missions/{mission_id}/analytics")
async def get_mission_analytics(actor: CurrentActor, mission_id: str, whole: Whole = False) -> Analytics:
    return await service.mission_analytics(actor, mission_id, whole)


@router.get("/jobs/{job_id}/analytics")
async def get_job_analytics(actor: CurrentActor, job_id: str, whole: Whole = False) -> Analytics:
    return await service.job_analytics(actor, job_id, whole)
