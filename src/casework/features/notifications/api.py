"""The route that lists the notifications."""

from casework.core.model.records import Page
from casework.features.notifications import service
from casework.features.notifications.models import NotificationRecord
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("settings")


@router.get("/notifications")
async def list_notifications(actor: CurrentActor, paging: Paging) -> Page[NotificationRecord]:
    return await service.listing(actor, paging)
