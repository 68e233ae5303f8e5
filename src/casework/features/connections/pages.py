"""The pages on which an admin manages connections."""

import json
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.features.connections import service
from casework.features.connections.models import Connection
from casework.web.dependencies import CurrentAccess, CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import link, page, redirect_to

router = page_router()

_SIGN_IN_SECONDS = 600
_WAYS = {"none": "None", "bearer": "Bearer token", "basic": "Name and password", "oauth2": "OAuth"}


@router.get("/connections")
async def connections_page(actor: CurrentActor) -> Response:
    connections, callback = await service.listing(actor), service.callback_of(actor)
    return await page(
        actor,
        "connections.html",
        section="connections",
        connections=connections,
        ways=_WAYS,
        callback=callback,
    )


@router.api_route("/connections/edit", methods=GET_AND_POST)
async def connection_page(actor: CurrentActor, request: Request, name: str | None = None) -> Response:
    """Edit the connection `name`, or without a name make a new one."""
    actor.who.require(Role.ADMIN)
    old = None if name is None else await service.get(actor, name)
    fields = _fields(old.auth if old else None)

    async def submit(values: Any, filled: BoundForm) -> Response:
        chosen = name or values.pop("name").strip().lower()
        await service.save(
            actor, chosen, checked(Connection, values | {"revision": old.revision if old else 0})
        )
        return redirect_to("/connections")

    about: dict[str, Any] = {
        "trail": {"/connections": "Connections"},
        "back": "/connections",
        "button": "Save",
    }
    about["section"] = "connections"
    if old is None:
        hint = _text("Name", "Agents and workflows name the connection by this, such as erp.")
        schema = schema_of(("name", "base_url"), name=hint, **fields)
        return await dialog(actor, request, schema, submit, title="New connection", **about)
    about["removal"] = {"action": link("/connections/delete", name=name), "label": "Delete connection"}
    shown = old.model_dump(include=set(fields), exclude_none=True)
    return await dialog(
        actor, request, schema_of(("base_url",), **fields), submit, shown, title=name, **about
    )


@router.post("/connections/delete")
async def remove(actor: CurrentActor, name: str) -> Response:
    await service.remove(actor, name)
    return redirect_to("/connections")


@router.get("/connections/connect")
async def leave_for_service(actor: CurrentActor, access: CurrentAccess, name: str) -> Response:
    url, kept = await service.begin_sign_in(actor, name)
    response, sealed = RedirectResponse(url, 303), actor.workspace.vault.seal(json.dumps(kept))
    access.set_cookie(response, f"{access.cookie}_connect", sealed, _SIGN_IN_SECONDS)
    return response


@router.get("/connections/callback")
async def return_from_service(actor: CurrentActor, access: CurrentAccess, request: Request) -> Response:
    cookie = f"{access.cookie}_connect"
    kept = actor.workspace.vault.open(request.cookies.get(cookie, ""), _SIGN_IN_SECONDS)
    await service.finish_sign_in(actor, request.query_params, json.loads(kept or "{}"))
    access.delete_cookie(response := redirect_to("/connections"), cookie)
    return response


def _text(title: str, description: str, **more: Any) -> dict[str, Any]:
    return {"type": "string", "title": title, "description": description, **more}


def _fields(saved_auth: str | None) -> dict[str, Any]:
    def secret(title: str, auth: str) -> dict[str, Any]:
        return _text(title, f"For {_WAYS[auth]}.", format="password", **{"x-saved": auth == saved_auth})

    places = {"basic": "In a header", "post": "In the form"}
    return {
        "base_url": _text("Address", "Paths are added to this, such as https://erp.example/api."),
        "rate": _text("Rate", "The most requests from all runners together, such as 5/s or 100/min."),
        "concurrency": {"type": "integer", "description": "The most requests at one time."},
        "auth": one_of(_WAYS, title="Sign in with", default="none"),
        "token": secret("Token", "bearer"),
        "username": _text("User name", "For Name and password."),
        "password": secret("Password", "basic"),
        "token_url": _text("Token address", "For OAuth."),
        "authorize_url": _text("Sign-in address", "For OAuth, if a person has to sign in with Connect."),
        "client_id": _text("Client id", "For OAuth."),
        "client_secret": secret("Client secret", "oauth2"),
        "scope": _text("Scope", "For OAuth. Separate several with spaces."),
        "client_auth": one_of(places, title="Send the client's secret", default="basic"),
    }
