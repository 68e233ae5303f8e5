"""The page of a mission's claims."""

from fastapi import Response

from casework.core.ledger.queries.common import PageRequest
from casework.features.claims import service
from casework.web.dependencies import CurrentActor, Search
from casework.web.frames import mission_frame
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/missions/{mission_id}/claims")
async def claims_page(
    actor: CurrentActor, mission_id: str, search: Search = "", after: str | None = None
) -> Response:
    frame = mission_frame(actor, await actor.mission(mission_id), "/claims")
    claims = await service.listing(actor, mission_id, search, PageRequest(after))
    return await page(actor, "claims.html", **frame, claims=claims, search=search)


@router.post("/missions/{mission_id}/claims/{step_id}/release")
async def release(actor: CurrentActor, mission_id: str, step_id: str) -> Response:
    await service.release(actor, mission_id, step_id)
    return redirect_to(f"/missions/{mission_id}/claims")
