"""Routes for alerts and for subscriptions to them."""

from casework.core.model.records import Page
from casework.features.alerts import service
from casework.features.alerts.models import AlertRecord, Subscription
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("alerts")


@router.get("/alerts")
async def list_alerts(actor: CurrentActor, paging: Paging, open: bool | None = None) -> Page[AlertRecord]:
    """Newest first. Those that are over are kept for 30 days."""
    return await service.listing(actor, open, paging)


@router.post("/alerts/{alert_id}/dismiss")
async def dismiss_alert(actor: CurrentActor, alert_id: str) -> AlertRecord:
    return await service.dismiss(actor, alert_id)


@router.get("/alerts/subscriptions/{subscriber}")
async def get_subscription(actor: CurrentActor, subscriber: str) -> Subscription:
    """The subscriber is `me`, or for an admin the name of a channel."""
    return await service.subscription(actor, subscriber)


@router.put("/alerts/subscriptions/{subscriber}")
async def set_subscription(actor: CurrentActor, subscriber: str, new: Subscription) -> Subscription:
    return await service.subscribe(actor, subscriber, new)
