"""The Analytics tabs of a job and of a mission."""

from fastapi import Request, Response

from casework.core.model.cron import zone_named
from casework.core.model.errors import Invalid
from casework.core.workspace.actor import Actor
from casework.features.analytics import service
from casework.features.analytics.blocks import as_surface
from casework.features.analytics.models import Analytics
from casework.web.dependencies import CurrentActor
from casework.web.frames import Frame, job_frame, mission_frame
from casework.web.page_routing import page_router
from casework.web.panels import panels_of
from casework.web.rendering import page

router = page_router()


@router.get("/missions/{mission_id}/analytics")
async def mission_analytics(
    actor: CurrentActor, request: Request, mission_id: str, whole: bool = False
) -> Response:
    frame = mission_frame(actor, await actor.mission(mission_id), "/analytics")
    return await _analytics(actor, request, frame, await service.mission_analytics(actor, mission_id, whole))


@router.get("/jobs/{job_id}/analytics")
async def job_analytics(actor: CurrentActor, request: Request, job_id: str, whole: bool = False) -> Response:
    frame = await job_frame(actor, await actor.job(job_id), "/analytics")
    return await _analytics(actor, request, frame, await service.job_analytics(actor, job_id, whole))


async def _analytics(actor: Actor, request: Request, frame: Frame, figures: Analytics) -> Response:
    try:
        zone = zone_named(request.headers.get("time-zone", "UTC"))  # A live update sends this header.
    except Invalid:
        zone = zone_named("UTC")
    return await page(
        actor, "analytics.html", **frame, figures=figures, panels=await panels_of(as_surface(figures, zone))
    )
