"""Routes for exporting and applying a workspace's setup."""

from typing import Any

from casework.app.setup import service
from casework.app.setup.models import Application, Applied
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("settings")


@router.get("/setup")
async def export_setup(actor: CurrentActor) -> dict[str, Any]:
    """What `casework export` writes, as JSON."""
    setup: dict[str, Any] = await service.export(actor)
    return setup


@router.post("/setup")
async def apply_setup(actor: CurrentActor, application: Application) -> Applied:
    """All of it is applied, or nothing."""
    return await service.apply(actor, application)
