"""Get, store and renew the OAuth token of a connection."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from casework.core.model.clock import SECOND
from casework.core.model.errors import SetupError
from casework.core.model.masking import Mask
from casework.core.model.text import clean
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.execution.leased_writer import retry_while_storage_fails
from casework.core.runtime.execution.throttle import Throttle
from casework.features.connections import store
from casework.features.connections.models import Connection, Token

_TIMEOUT_SECONDS = 15
_RENEW_EARLY_SECONDS = 60


@dataclass(frozen=True)
class OAuth:
    scope: ConnectionScope
    name: str
    connection: Connection

    async def access_token(self, refused: str | None = None) -> str:
        """Return a valid token other than `refused`. Of all runners, only one asks the service for it."""
        if (token := await self.stored()) is not None and self._is_usable(token, refused):
            return token.access_token
        # A refresh token may work only once, so a renewal is finished even if its step is cancelled.
        renewal = asyncio.create_task(self._renew(refused))
        renewal.add_done_callback(lambda it: it.cancelled() or it.exception())
        return (await asyncio.shield(renewal)).access_token

    async def stored(self) -> Token | None:
        where = self.scope.vault, self.name, self.connection.grant_id()
        return await retry_while_storage_fails(self.scope.ledger.read, store.token, *where)

    async def begin(self, callback: str) -> tuple[str, dict[str, str]]:
        """Return where to send an admin's browser, and what it must bring back."""
        verifier = secrets.token_urlsafe(48)
        async with await self._client() as client:
            url, state = client.create_authorization_url(
                self.connection.authorize_url, redirect_uri=callback, code_verifier=verifier
            )
        return url, {"state": state, "verifier": verifier, "grant_id": self.connection.grant_id()}

    async def exchange(self, code: str, verifier: str, callback: str) -> Token:
        given = {"code": code, "code_verifier": verifier, "redirect_uri": callback}
        return await self._ask(lambda it, url: it.fetch_token(url, grant_type="authorization_code", **given))

    async def _renew(self, refused: str | None) -> Token:
        async with Throttle(self.scope.ledger, f"token {self.name}", concurrency=1).turn():
            if (old := await self.stored()) is not None and self._is_usable(old, refused):
                return old
            if self.connection.authorize_url is None:
                new = await self._ask(lambda it, url: it.fetch_token(url, grant_type="client_credentials"))
            elif old is not None and (refresh_token := old.refresh_token):
                new = await self._ask(lambda it, url: it.refresh_token(url, refresh_token, scope=None))
                new.refresh_token = new.refresh_token or refresh_token
            else:
                advice = "An admin presses Connect under Connections."
                raise SetupError(f"The connection {self.name!r} is not signed in. {advice}")
            await self.scope.ledger.write_patiently(store.save_token, self.scope.vault, self.name, new)
            return new

    async def _ask(self, request: Callable[[Any, str | None], Awaitable[Mapping[str, Any]]]) -> Token:
        import httpx2
        from authlib.common.errors import AuthlibBaseError

        connection, mask = self.connection, Mask([self.connection.client_secret or ""])
        try:
            async with await self._client() as client:
                answer = await request(client, connection.token_url)
            token = Token.model_validate({**answer, "grant_id": connection.grant_id(), "renew_at": None})
            if seconds := float(answer.get("expires_in") or 0):
                seconds -= min(seconds / 2, _RENEW_EARLY_SECONDS)
                token.renew_at = self.scope.ledger.clock.now() + round(seconds * SECOND)
        except httpx2.HTTPError as error:
            # This is an ordinary error, so that a step's retries apply. It must not look like a timeout of
            # the request itself, which was never sent.
            why = f"{type(error).__name__} at {connection.token_url}"
            raise ConnectionError(f"The connection {self.name!r} got no token: {why}.") from None
        except (AuthlibBaseError, ValueError) as error:
            said = clean(mask.text(str(error)), 300) if isinstance(error, AuthlibBaseError) else "no token"
            advice = "An admin presses Connect again" if connection.authorize_url else "Check its credentials"
            raise SetupError(f"The connection {self.name!r} was refused with: {said}. {advice}.") from None
        return token

    async def _client(self) -> Any:
        def make() -> Any:
            from authlib.integrations.httpx_client import AsyncOAuth2Client

            return AsyncOAuth2Client(
                self.connection.client_id,
                self.connection.client_secret,
                f"client_secret_{self.connection.client_auth}",
                scope=self.connection.scope,
                code_challenge_method="S256",
                timeout=_TIMEOUT_SECONDS,
            )

        return await asyncio.to_thread(make)  # Importing Authlib and reading certificates both take a while.

    def _is_usable(self, token: Token, refused: str | None) -> bool:
        is_fresh = token.renew_at is None or token.renew_at > self.scope.ledger.clock.now()
        return is_fresh and token.access_token != refused
