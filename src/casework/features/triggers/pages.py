"""The Triggers page."""

from typing import Any

from fastapi import Request, Response

from casework.features.triggers import service
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router, shown_once
from casework.web.rendering import page, redirect_to

router = page_router()

_IN_TRIGGERS: dict[str, Any] = {
    "trail": {"/triggers": "Triggers"},
    "back": "/triggers",
    "section": "triggers",
}


@router.get("/triggers")
async def triggers_page(actor: CurrentActor) -> Response:
    return await page(actor, "triggers.html", section="triggers", triggers=await service.listing(actor))


@router.post("/triggers/{kind}/{name}/pause")
async def pause(actor: CurrentActor, kind: str, name: str, paused: bool) -> Response:
    await service.pause(actor, kind, name, paused)
    return redirect_to("/triggers")


@router.api_route("/triggers/webhook/{name}/secret", methods=GET_AND_POST)
async def secret_page(actor: CurrentActor, request: Request, name: str) -> Response:
    await service.with_secret(actor, name)

    async def submit(values: Any, _: BoundForm) -> Response:
        secret = await service.set_secret(actor, name, values.get("secret"))
        if values.get("secret"):
            return redirect_to("/triggers")
        shown_once(request, "/triggers")
        intro = "Give it to the sender. It is not shown again."
        return await page(
            actor, "once.html", title=f"The secret of {name}", intro=intro, secret=secret, **_IN_TRIGGERS
        )

    about = "Paste the one that the sender gives you, or leave this blank to have one made."
    schema = schema_of(secret={"type": "string", "format": "password", "description": about})
    intro = "Calls that are signed with an earlier secret are refused from then on."
    return await dialog(
        actor,
        request,
        schema,
        submit,
        title=f"Set the secret of {name}",
        intro=intro,
        button="Set secret",
        **_IN_TRIGGERS,
    )
