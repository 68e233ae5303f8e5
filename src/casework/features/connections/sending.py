"""Send one request through a connection: wait for its turn, add its credentials, and heed a refusal."""

import asyncio
import contextlib
import contextvars
from base64 import b64encode
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

import httpx2

from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import AgentError
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.execution.throttle import Throttle
from casework.features.connections.models import SECRETS, Connection
from casework.features.connections.oauth import OAuth
from casework.tools.network import certificates
from casework.tools.responses import retry_after

T = TypeVar("T")

_MOST_MISSED_TURNS = 3
_TOKEN_STAYS_GOOD = 20 * SECOND
"""A request that has waited longer than this for its turn looks at the token again."""
_NO_POOL = httpx2.Limits(max_keepalive_connections=0)
"""A client keeps no socket open between requests, so a step does not have to close it."""


class _Sending:
    """The state of one request, which may be sent more than once. Its coroutines run on the ledger's loop."""

    def __init__(
        self, scope: ConnectionScope, name: str, connection: Connection, request: httpx2.Request
    ) -> None:
        self._scope, self._connection, self._request = scope, connection, request
        self._throttle = Throttle(scope.ledger, f"connection {name}", connection.rate, connection.concurrency)
        self._oauth = OAuth(scope, name, connection)
        self._turn = contextlib.AsyncExitStack()
        self._token: str | None = None
        self._refused_token: str | None = None
        self._resends = self._missed_turns = 0
        self._send_by: int | None = None
        self._can_resend = (
            isinstance(request.stream, httpx2.ByteStream) or "content-length" in request.headers
        )

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        # The empty context keeps the step's own context away from Casework's timers and tasks.
        return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, self._scope.ledger.loop)

    async def prepare(self) -> None:
        with self._scope.queueing():
            await self._add_credentials()
            began = self._scope.ledger.clock.now()
            self._send_by = await self._turn.enter_async_context(self._throttle.turn())
            if self._scope.ledger.clock.now() - began > _TOKEN_STAYS_GOOD:
                await self._add_credentials()

    def has_missed_its_turn(self) -> bool:
        """Return whether the process stalled after the turn was given, so that it should take another."""
        is_late = self._send_by is not None and self._scope.ledger.clock.now() > self._send_by
        self._missed_turns += is_late
        return is_late and self._missed_turns <= _MOST_MISSED_TURNS

    async def must_resend(self, response: httpx2.Response) -> bool:
        """Act on the status. A service that answers 401 or 429 has not carried the request out."""
        if response.status_code == 401 and self._token and self._refused_token is None:
            self._refused_token = self._token
            return self._can_resend
        if response.status_code != 429:
            return False
        seconds, self._resends = retry_after(response.headers) or 2**self._resends, self._resends + 1
        await self._throttle.pause(min(seconds, limits.RETRY_AFTER_SECONDS))
        return self._can_resend and self._resends <= limits.RESENDS and seconds <= limits.RETRY_AFTER_SECONDS

    async def end_turn(self) -> None:
        await self._turn.aclose()

    async def _add_credentials(self) -> None:
        if authorization := await self._authorization():
            self._request.headers["authorization"] = authorization

    async def _authorization(self) -> str | None:
        connection = self._connection
        if connection.auth == "oauth2":
            self._token = await self._oauth.access_token(self._refused_token)
        self._scope.hide(filter(None, (self._token, *(getattr(connection, it) for it in SECRETS))))
        if connection.auth == "basic":
            return f"Basic {b64encode(f'{connection.username}:{connection.password}'.encode()).decode()}"
        return None if connection.auth == "none" else f"Bearer {self._token or connection.token}"


class _ToConnection:
    def __init__(self, scope: ConnectionScope, name: str, connection: Connection) -> None:
        self._scope, self._name, self._connection = scope, name, connection

    def _sending_of(self, request: httpx2.Request) -> _Sending | None:
        """Return None for a request to any other address, which gets no credentials and has no limits."""
        own, url = httpx2.URL(self._connection.base_url), request.url
        if (url.scheme, url.host, url.port) != (own.scheme, own.host, own.port):
            return None
        return _Sending(self._scope, self._name, self._connection, request)


class Transport(_ToConnection, httpx2.BaseTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        with contextlib.suppress(RuntimeError):
            asyncio.get_running_loop()
            raise AgentError("In an async step, use current_step().async_client(), which blocks nothing.")
        inner = httpx2.HTTPTransport(verify=certificates(), limits=_NO_POOL)
        if (sending := self._sending_of(request)) is None:
            return inner.handle_request(request)
        while True:
            try:
                sending.start(sending.prepare()).result()
                if sending.has_missed_its_turn():
                    continue
                response = inner.handle_request(request)
                if not sending.start(sending.must_resend(response)).result():
                    return response
                response.close()
            finally:
                sending.start(sending.end_turn()).result()


class AsyncTransport(_ToConnection, httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        inner = httpx2.AsyncHTTPTransport(verify=await asyncio.to_thread(certificates), limits=_NO_POOL)
        if (sending := self._sending_of(request)) is None:
            return await inner.handle_async_request(request)
        while True:
            try:
                await asyncio.wrap_future(sending.start(sending.prepare()))
                if sending.has_missed_its_turn():
                    continue
                response = await inner.handle_async_request(request)
                if not await asyncio.wrap_future(sending.start(sending.must_resend(response))):
                    return response
                await response.aclose()
            finally:
                await asyncio.shield(asyncio.wrap_future(sending.start(sending.end_turn())))
