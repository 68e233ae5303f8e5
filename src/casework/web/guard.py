"""Check every request before a route sees it, and give every response its security headers."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Forbidden, Invalid, Unidentified
from casework.web import problems
from casework.web.access import Access, bearer, from_our_own_page

OPEN = {
    *(("GET", path) for path in ("/signin", "/signin/openid", "/signin/openid/callback", "/join")),
    *(("POST", path) for path in ("/signin", "/join", "/api/session", "/api/join")),
}
"""These are the ways to sign in.

Besides them, only `/healthz`, the static files and the exemptions need no person.
"""
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Exemption(NamedTuple):
    """Addresses whose callers are not people, and so have neither a token nor a session."""

    prefixes: tuple[str, ...]
    check: Callable[[Request], None] = lambda _: None
    """This refuses a caller by raising. The default leaves the check to the route."""


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        exemptions: Sequence[Exemption],
        observe: Callable[[str, int, float], None],
    ) -> None:
        """Wrap an application. `observe` is given the route, the status and the seconds of each request."""
        self._app, self._access, self._exemptions, self._observe = app, access, exemptions, observe

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received, began = 0, time.perf_counter()

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limits.REQUEST_BYTES:
                raise _too_large()
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "none")
                self._observe(route, message["status"], time.perf_counter() - began)
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, app = Request(scope), self._app
        try:
            _check_shape(request)
            await self._admit(request)
        except (HTTPException, CaseworkError) as refusal:
            app = await problems.respond(request, refusal)
        await app(scope, receive_within_limit, send_with_headers)

    async def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if path == "/healthz":
            return
        if not self._access.is_our_host(request):
            advice = "An admin can allow it with CASEWORK_URL or CASEWORK_ALLOWED_HOSTS."
            raise HTTPException(
                400, f"Casework does not answer to the name {request.headers.get('host')!r}. {advice}"
            )
        if (
            request.method not in ("GET", "HEAD")
            and bearer(request) is None
            and not from_our_own_page(request)
        ):
            raise Forbidden("This request came from another site. Use the console's own pages.")
        if exemption := next((it for it in self._exemptions if path.startswith(it.prefixes)), None):
            exemption.check(request)
        elif (request.method, path) not in OPEN and not path.startswith("/static/"):
            request.state.actor = await self._access.identify(request)
            if request.state.actor is None:
                raise Unidentified(
                    "The token is missing or wrong. Send one as `Authorization: Bearer TOKEN`."
                )


def _check_shape(request: Request) -> None:
    if int(request.headers.get("content-length") or 0) > limits.REQUEST_BYTES:
        raise _too_large()
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise Invalid("The address holds a NUL character. Remove it.")


def _too_large() -> HTTPException:
    return HTTPException(
        413,
        f"The request's body is over the limit of {limits.in_units(limits.REQUEST_BYTES)}. "
        "Send less at once: smaller files, or the work split into several jobs.",
    )
