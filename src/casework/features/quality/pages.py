"""The Quality tab of a mission."""

from fastapi import Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.workspace import missions
from casework.features.autonomy import service as autonomy
from casework.features.case_sets import service as case_sets
from casework.features.quality import service
from casework.features.replays import service as replays
from casework.web.dependencies import CurrentActor
from casework.web.frames import mission_frame
from casework.web.page_routing import page_router
from casework.web.rendering import page

router = page_router()


@router.get("/missions/{mission_id}/quality")
async def quality_page(actor: CurrentActor, mission_id: str) -> Response:
    mission = await actor.mission(mission_id)
    agents = [it for it in missions.agents_in(actor, mission) if not it.chats]
    return await page(
        actor,
        "quality.html",
        **mission_frame(actor, mission, "/quality"),
        agreements=[(it, await service.agreement(actor, it.slug, mission_id)) for it in agents],
        policies=(await autonomy.get(actor, mission_id)).policies,
        replays=(await replays.listing(actor, mission_id, PageRequest(limit=10))).items,
        case_sets=await case_sets.listing(actor, mission_id),
    )
