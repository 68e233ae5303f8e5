"""What every request passes before a route sees it, and what every response carries."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casework.model import limits
from casework.web import problems
from casework.web.access import Access, from_our_own_page

_OPEN_PATHS = ("/healthz", "/signin")
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limits.REQUEST_BYTES:
                raise _too_large()
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        refusal = self._refusal(request)
        app = self._app if refusal is None else await problems.respond(request, refusal)
        await app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, request: Request) -> HTTPException | None:
        path = request.scope["path"]
        if not (path in _OPEN_PATHS or path.startswith("/static/") or self._access.has_token(request)):
            if not self._access.has_session(request):
                advice = "Send the workspace's token as `Authorization: Bearer TOKEN`."
                return HTTPException(
                    401, f"The token is missing or wrong. {advice}", {"WWW-Authenticate": "Bearer"}
                )
            if request.method not in ("GET", "HEAD") and not from_our_own_page(request):
                return HTTPException(403, "This request came from another site. Use the console's own pages.")
        if int(request.headers.get("content-length") or 0) > limits.REQUEST_BYTES:
            return _too_large()
        if "\0" in path or b"%00" in request.scope["query_string"]:
            return HTTPException(422, "The address holds a NUL character. Remove it.")
        return None


def _too_large() -> HTTPException:
    return HTTPException(
        413,
        f"The request's body is over the limit of {limits.in_units(limits.REQUEST_BYTES)}. "
        "Split the work into several jobs, or have a step fetch the data.",
    )
