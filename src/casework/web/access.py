"""Find out who is asking, and whether the request is one that they meant to make."""

import contextlib
import hashlib
import ipaddress
import os
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response

from casework.core.model import limits
from casework.core.workspace.actor import Actor
from casework.core.workspace.workspace import Workspace
from casework.web.sub_path import prefix_of

FindActor = Callable[[Workspace, str], Awaitable[Actor | None]]


class Access:
    """Knows the workspace's cookie and host names, and finds the person behind a token or a session."""

    def __init__(self, workspace: Workspace, by_token: FindActor, by_session: FindActor) -> None:
        self._workspace, self._by_token, self._by_session = workspace, by_token, by_session
        # A cookie goes to every port of its host, so each workspace has a name of its own for it.
        self.cookie = f"casework_{hashlib.sha256(workspace.default_mission_id.encode()).hexdigest()[:8]}"
        self._cookie_path = prefix_of(workspace.url) or "/"  # Other programs on the host must not get it.
        named = os.environ.get("CASEWORK_ALLOWED_HOSTS", "").lower().replace(",", " ").split()
        self._hosts = {"localhost", urlsplit(workspace.url).hostname, *named}

    async def identify(self, request: HTTPConnection) -> Actor | None:
        if (token := bearer(request)) is not None:
            return await self._by_token(self._workspace, token)
        return await self._by_session(self._workspace, request.cookies.get(self.cookie, ""))

    def is_our_host(self, request: HTTPConnection) -> bool:
        """Return whether the request names a host of ours.

        Another site can point its own name at us, but not a bare address.
        """
        with contextlib.suppress(ValueError):
            host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
            return host in self._hosts or bool(ipaddress.ip_address(host))
        return False

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        secure = self._workspace.url.startswith("https:")
        response.set_cookie(
            name, value, seconds, path=self._cookie_path, httponly=True, secure=secure, samesite="lax"
        )

    def delete_cookie(self, response: Response, name: str) -> None:
        response.delete_cookie(name, path=self._cookie_path)

    def sign_in(self, response: Response, secret: str) -> Response:
        self.set_cookie(response, self.cookie, secret, limits.SESSION_DAYS * 86_400)
        return response

    def sign_out(self, response: Response) -> Response:
        self.delete_cookie(response, self.cookie)
        return response


def bearer(request: HTTPConnection) -> str | None:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    return credentials.strip() if scheme.lower() == "bearer" else None


def from_our_own_page(request: HTTPConnection) -> bool:
    """Return whether the request comes from one of our pages.

    Browsers set these headers themselves, so another site cannot forge them.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")
