"""Routes for the claims of a mission."""

from casework.core.model.records import Page
from casework.features.claims import service
from casework.features.claims.models import ClaimRecord
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor, Search

router = api_router("missions")


@router.get("/missions/{mission_id}/claims")
async def list_claims(
    actor: CurrentActor, mission_id: str, paging: Paging, search: Search = ""
) -> Page[ClaimRecord]:
    """The claims that cases hold."""
    return await service.listing(actor, mission_id, search, paging)


@router.delete("/missions/{mission_id}/claims/{step_id}", status_code=204)
async def release_claim(actor: CurrentActor, mission_id: str, step_id: str) -> None:
    """The next case that asks for its key then gets it."""
    await service.release(actor, mission_id, step_id)
