"""Routes for the autonomy of a mission's agents."""

from casework.features.autonomy import service
from casework.features.autonomy.models import Autonomy, AutonomyPolicies, AutonomyPolicy, PolicyPreview
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("quality")


@router.get("/missions/{mission_id}/autonomy")
async def get_autonomy(actor: CurrentActor, mission_id: str) -> Autonomy:
    """The policies, each with what people's answers have shown so far."""
    return await service.get(actor, mission_id)


@router.put("/missions/{mission_id}/autonomy")
async def put_autonomy(actor: CurrentActor, mission_id: str, given: AutonomyPolicies) -> Autonomy:
    """Replaces all of them. The answers that people have already given count."""
    return await service.replace_all(actor, mission_id, given.policies)


@router.post("/missions/{mission_id}/autonomy/preview")
async def preview_autonomy(actor: CurrentActor, mission_id: str, policy: AutonomyPolicy) -> PolicyPreview:
    """What one policy would have done to past cases. Nothing is saved."""
    return await service.preview(actor, mission_id, policy)
