"""The route for an agent's agreement."""

from casework.core.model.records import Moment
from casework.features.quality import service
from casework.features.quality.models import Agreement
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("quality")


@router.get("/agents/{slug}/agreement")
async def get_agreement(
    actor: CurrentActor, slug: str, mission_id: str | None = None, since: Moment | None = None
) -> Agreement:
    """For each question with a suggestion and each approval, how often people agreed."""
    return await service.agreement(actor, slug, mission_id, since)
