"""Routes for settings. In a change, what is left out stays and null clears."""

from typing import Any

from casework.model.records import NotificationRecord, Page
from casework.operations import settings
from casework.operations.settings import SettingsRecord
from casework.web.api.common import Paging, api_router
from casework.web.given import TheActor

router = api_router("settings")


@router.get("/settings")
async def get_workspace_settings(actor: TheActor) -> SettingsRecord:
    return await settings.get(actor, None)


@router.patch("/settings")
async def change_workspace_settings(actor: TheActor, values: dict[str, Any]) -> SettingsRecord:
    return await settings.change(actor, None, None, values)


@router.get("/agents/{slug}/settings")
async def get_agent_settings(actor: TheActor, slug: str, mission_id: str | None = None) -> SettingsRecord:
    return await settings.get(actor, slug, mission_id)


@router.patch("/agents/{slug}/settings")
async def change_agent_settings(
    actor: TheActor, slug: str, values: dict[str, Any], mission_id: str | None = None
) -> SettingsRecord:
    """With `mission_id`, change that mission's overrides."""
    return await settings.change(actor, slug, mission_id, values)


@router.get("/notifications")
async def list_notifications(actor: TheActor, window: Paging) -> Page[NotificationRecord]:
    return await settings.notifications(actor, window)
