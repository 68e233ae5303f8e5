"""Routes for settings. In a change, what is left out stays and null clears."""

from typing import Any

from casework.features.settings import service
from casework.features.settings.service import SettingsRecord
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("settings")


@router.get("/settings")
async def get_workspace_settings(actor: CurrentActor) -> SettingsRecord:
    return await service.get(actor, None)


@router.patch("/settings")
async def change_workspace_settings(actor: CurrentActor, values: dict[str, Any]) -> SettingsRecord:
    return await service.change(actor, None, None, values)


@router.get("/agents/{slug}/settings")
async def get_agent_settings(actor: CurrentActor, slug: str, mission_id: str | None = None) -> SettingsRecord:
    return await service.get(actor, slug, mission_id)


@router.patch("/agents/{slug}/settings")
async def change_agent_settings(
    actor: CurrentActor, slug: str, values: dict[str, Any], mission_id: str | None = None
) -> SettingsRecord:
    """With `mission_id`, change that mission's overrides."""
    return await service.change(actor, slug, mission_id, values)
