"""The page of all alerts, and the form for a subscription."""

from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.features.alerts import service
from casework.features.alerts.models import KINDS, Subscription
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, any_of, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/alerts")
async def alerts_page(actor: CurrentActor, after: str | None = None) -> Response:
    return await page(
        actor,
        "alerts.html",
        alerts=await service.listing(actor, None, PageRequest(after, 50)),
        mission_names=await missions.names_by_id(actor),
        channels=service.channel_names(actor),
    )


@router.post("/alerts/{alert_id}/dismiss")
async def dismiss(actor: CurrentActor, request: Request, alert_id: str) -> Response:
    await service.dismiss(actor, alert_id)
    return redirect_to(str((await request.form(max_files=0)).get("back", "/")))


@router.api_route("/alerts/subscriptions/{subscriber}", methods=GET_AND_POST)
async def subscription_page(actor: CurrentActor, request: Request, subscriber: str) -> Response:
    async def submit(values: Any, _: BoundForm) -> Response:
        await service.subscribe(
            actor, subscriber, checked(Subscription, {"kinds": values.get("kinds") or []})
        )
        return redirect_to("/alerts")

    is_own = subscriber == service.ME
    return await dialog(
        actor,
        request,
        schema_of(
            kinds=any_of({str(kind): text for kind, text in KINDS.items()}, title="Send a message when")
        ),
        submit,
        (await service.subscription(actor, subscriber)).model_dump(),
        title="Your alerts" if is_own else f"Alerts by {subscriber}",
        intro="They reach you by email or in Slack, where those are set up." if is_own else None,
        button="Save",
        back="/alerts",
        trail={"/alerts": "Alerts"},
    )
