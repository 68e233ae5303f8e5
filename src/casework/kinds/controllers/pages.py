"""The pages on which admins connect controllers, and see what they declare."""

from typing import Any

from fastapi import Request, Response

from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.kinds.controllers import service
from casework.kinds.controllers.models import ControllerRecord
from casework.kinds.controllers.registry import Controllers
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router, shown_once
from casework.web.rendering import page, redirect_to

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


@router.api_route("", methods=GET_AND_POST)
async def connect_page(actor: CurrentActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)

    async def submit(values: Any, _: BoundForm) -> Response:
        added = await service.add(actor, checked(service.NewController, values))
        shown_once(request, f"/settings/controllers/{added.id}")
        return (
            await _page(actor, added) if added.settings else redirect_to(f"/settings/controllers/{added.id}")
        )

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
async def controller_page(actor: CurrentActor, controller_id: str) -> Response:
    return await _page(actor, service.get(actor, controller_id))


@router.post("/{controller_id}/key")
async def renew_key(actor: CurrentActor, request: Request, controller_id: str) -> Response:
    renewed = await service.renew_key(actor, controller_id)
    shown_once(request, f"/settings/controllers/{controller_id}")
    return await _page(actor, renewed)


@router.post("/{controller_id}/delete")
async def remove(actor: CurrentActor, controller_id: str) -> Response:
    await service.remove(actor, controller_id)
    return redirect_to("/settings")


async def _page(actor: Actor, controller: ControllerRecord) -> Response:
    remote_agents = actor.workspace.service(Controllers).remote_agents
    return await page(
        actor, "controller.html", controller=controller, remote_agents=remote_agents, **_IN_SETTINGS
    )
