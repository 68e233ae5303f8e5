"""Keep a form from acting twice, whether it is clicked twice or its result is reloaded.

Every form that the console draws carries a new id in the field `once`.
"""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine
from typing import Any
from weakref import WeakValueDictionary

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData

from casework.core.model import json_text, limits
from casework.core.workspace.actor import Actor
from casework.web import sent_forms
from casework.web.rendering import page, redirect_to

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

_SHOWN_ONCE = "#shown-once"
_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def page_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_FormRoute)


def shown_once(request: Request, back: str) -> None:
    """Say that this form has had its effect, although it answers with a page and not with a redirect."""
    request.state.led_to = back + _SHOWN_ONCE


class _FormRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def at_most_once(request: Request) -> Response:
            if request.method != "POST":
                return await handle(request)
            sent = await request.form(max_fields=10_000, max_part_size=limits.REQUEST_BYTES)
            try:
                # Forms for one address take turns, so that the second one sees what the first has saved.
                async with _turns.setdefault(str(request.url), asyncio.Lock()):
                    return await (
                        _unless_sent_before(handle, request, sent) if sent.get("once") else handle(request)
                    )
            finally:
                await sent.close()

        return at_most_once


async def _unless_sent_before(handle: Handler, request: Request, sent: FormData) -> Response:
    actor: Actor = request.state.actor
    # The values count too, since a person may go back to a form, change it and send it anew.
    values = [
        (name, it if isinstance(it, str) else [it.filename, it.size]) for name, it in sent.multi_items()
    ]
    described = json_text.dump([actor.who.id, str(request.url), values])
    form_id = hashlib.sha256(described.encode(errors="replace")).hexdigest()
    if (location := await actor.ledger.write(sent_forms.claim, form_id)) is not None:
        if location.endswith(_SHOWN_ONCE):
            return await page(actor, "repeated.html", back=location.removesuffix(_SHOWN_ONCE))
        return redirect_to(location)
    try:
        response = await handle(request)
        location = response.headers.get("location") or getattr(request.state, "led_to", None)
        return response
    finally:
        await actor.ledger.write_patiently(sent_forms.conclude, form_id, location)
