"""Serve Casework under a path, such as `/casework`, when `CASEWORK_URL` has one.

Routes, templates and redirects are all written as if Casework were at the root. The path is taken off each
request here, unless the proxy has done that, and it is put before the addresses in each answer.
"""

import contextvars
import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Text is escaped before it reaches a page, so a bare quotation mark belongs to one of our own attributes.
_BEFORE_AN_ADDRESS = re.compile(r'\s(?:href|src|action|formaction|data-live|data-root)="(?=/(?!/))')

_prefix = contextvars.ContextVar("prefix", default="")


def prefix_of(url: str) -> str:
    return urlsplit(url).path


def with_prefix(html: str) -> str:
    """Return a page of the console with the current request's path before each of its own addresses."""
    return _BEFORE_AN_ADDRESS.sub(rf"\g<0>{prefix}", html) if (prefix := _prefix.get()) else html


class SubPath:
    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope['path']}/".startswith(f"{self._prefix}/"):
            scope = {**scope, "path": scope["path"].removeprefix(self._prefix) or "/"}
            scope["raw_path"] = scope["raw_path"].removeprefix(self._prefix.encode()) or b"/"
        # Starlette's redirect from an address with a slash at its end names the host too.
        origin = f"{scope['scheme']}://{Headers(scope=scope).get('host')}/"

        async def send_with_prefix(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                location = headers.get("location", "")
                if message["status"] == 307 and location.startswith(origin):
                    location = location[len(origin) - 1 :]
                if location.startswith("/"):
                    headers["location"] = self._prefix + location
            await send(message)

        _prefix.set(self._prefix)
        await self._app(scope, receive, send_with_prefix)
