"""The pages on which admins connect controllers, and see what they declare."""

from typing import Any

from fastapi import Request, Response

from casework.model.controllers import ControllerRecord
from casework.model.people import Role
from casework.operations import controllers
from casework.operations.actor import Actor
from casework.runtime.forms import checked
from casework.web.console.dialogs import BOTH, dialog, schema_of
from casework.web.console.drawing import go_to, page
from casework.web.console.forms import Filled
from casework.web.console.repeats import page_router, shown_once
from casework.web.given import TheActor

router = page_router(prefix="/settings/controllers")

_IN_SETTINGS: dict[str, Any] = {
    "back": "/settings",
    "trail": {"/settings": "Settings"},
    "section": "settings",
}
_FORM = schema_of(
    name={"type": "string"},
    url={
        "type": "string",
        "title": "Address",
        "description": "Only for a controller in local mode, which does not register by itself.",
    },
    api_key={
        "type": "string",
        "format": "password",
        "title": "Its key",
        "description": "With the address. In local mode it is local-dev.",
    },
)


@router.api_route("", methods=BOTH)
async def connect_page(actor: TheActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)

    async def submit(values: Any, _: Filled) -> Response:
        added = await controllers.add(actor, checked(controllers.NewController, values))
        shown_once(request, f"/settings/controllers/{added.id}")
        return await _page(actor, added) if added.settings else go_to(f"/settings/controllers/{added.id}")

    intro = "Give a Supervaizer controller a name, and you get the settings with which it registers here."
    return await dialog(
        actor,
        request,
        _FORM,
        submit,
        title="Connect a controller",
        intro=intro,
        button="Connect",
        **_IN_SETTINGS,
    )


@router.get("/{controller_id}")
async def controller_page(actor: TheActor, controller_id: str) -> Response:
    return await _page(actor, controllers.get(actor, controller_id))


@router.post("/{controller_id}/key")
async def renew_key(actor: TheActor, request: Request, controller_id: str) -> Response:
    renewed = await controllers.renew_key(actor, controller_id)
    shown_once(request, f"/settings/controllers/{controller_id}")
    return await _page(actor, renewed)


@router.post("/{controller_id}/delete")
async def remove(actor: TheActor, controller_id: str) -> Response:
    await controllers.remove(actor, controller_id)
    return go_to("/settings")


async def _page(actor: Actor, controller: ControllerRecord) -> Response:
    return await page(actor, "controller.html", controller=controller, **_IN_SETTINGS)
