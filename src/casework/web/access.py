"""Who is asking: the bearer of the token, or a browser that signed in with it."""

import hashlib
import hmac

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

_SESSION_DAYS = 30


class Access:
    def __init__(self, token: str) -> None:
        self._token = token.encode()
        # A cookie goes to every port of its host, so it is not the token and its name is this workspace's.
        self._cookie = f"casework_{self._derive('name')[:8]}"
        self._session = self._derive("session")

    def is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.strip().encode(errors="replace"), self._token)

    def has_token(self, request: HTTPConnection) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(credentials)

    def has_session(self, request: HTTPConnection) -> bool:
        return hmac.compare_digest(request.cookies.get(self._cookie, "").encode(), self._session.encode())

    def sign_in(self, request: Request, response: Response) -> None:
        secure = request.url.scheme == "https"
        response.set_cookie(self._cookie, self._session, _SESSION_DAYS * 86_400, httponly=True, secure=secure)

    def sign_out(self, response: Response) -> None:
        response.delete_cookie(self._cookie)

    def _derive(self, purpose: str) -> str:
        return hmac.new(self._token, purpose.encode(), hashlib.sha256).hexdigest()


def from_our_own_page(request: HTTPConnection) -> bool:
    """Browsers set these headers themselves, so another site cannot make one act for its user."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")
