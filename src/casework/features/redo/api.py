"""Routes for redoing a case from one of its steps."""

from casework.features.redo import service
from casework.features.redo.models import RedoPreview, RedoRequest
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("cases")


@router.get("/steps/{step_id}/redo")
async def preview_redo(actor: CurrentActor, step_id: str) -> RedoPreview:
    """What a redo from this step would undo and repeat."""
    return await service.preview(actor, step_id)


@router.post("/steps/{step_id}/redo")
async def redo_step(actor: CurrentActor, step_id: str, request: RedoRequest | None = None) -> RedoPreview:
    """Run the case again from this step, or with `result` from after it."""
    return await service.redo(actor, step_id, request or RedoRequest())
