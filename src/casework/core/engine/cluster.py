"""Run as one runner among several, on a Restate cluster that somebody else operates.

The runners behind one address are a pool, and Restate knows each pool as one service. A load balancer in
front of all the runners makes them one pool. Without one, each runner is a pool of its own.
"""

import asyncio
import contextlib
import hashlib
import hmac
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from typing import NoReturn

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from casework.core.engine import service
from casework.core.engine.client import EngineError, RestateClient
from casework.core.engine.dispatcher import Dispatcher
from casework.core.engine.http_server import serving
from casework.core.engine.presence import Presence
from casework.core.engine.service import RestateService
from casework.core.runtime.runner import Runner

log = logging.getLogger(__name__)

_REGISTER_SECONDS = 2
_KEY_HEADER = "x-casework-key"


def pool_id_of(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:12]


class Member:
    """One runner's part in keeping Restate's list of deployments true."""

    def __init__(self, runner: Runner, client: RestateClient, url: str, shared_names: set[str]) -> None:
        self._runner, self._client, self._url, self._shared_names = runner, client, url, shared_names
        self._service = service.job_loop_service_name(pool_id_of(url))
        self.ready = False
        self.dispatcher = Dispatcher(runner, client, self._service, is_alone=False)
        self.presence = runner.peers = Presence(runner.ledger.database, runner.id, self._take_over)
        self.headers = {_KEY_HEADER: runner.vault.derive("calls from Restate")[0].hex()}

    async def keep_registered(self) -> NoReturn:
        """Keep this runner's services registered with Restate, also after Restate has lost its data."""
        is_new, trouble = True, ""
        while True:
            try:
                await self._register(is_new)
                if not self.ready:
                    self.dispatcher.sweep_soon()
                self.ready, is_new, trouble = True, False, ""
            except EngineError as error:
                if str(error) != trouble:
                    log.warning(
                        "Restate does not take this runner at %s, and is asked again: %s", self._url, error
                    )
                trouble = str(error)
            await asyncio.sleep(_REGISTER_SECONDS if self.ready else 0.25)

    def _take_over(self) -> None:
        self._runner.nudge_all(only_standing_by=True)
        self.dispatcher.sweep_soon()

    async def _register(self, is_new: bool) -> None:
        client, shared = self._client, f"{self._url}/shared"
        known = await client.deployments()
        if is_new or not any(self._service in it.services for it in known):
            await client.register(f"{self._url}/shifts", self.headers)
        # The assistant and the test runs keep their state in Restate, so they have one address at a time.
        hosts = [it for it in known if self._shared_names.intersection(it.services)]
        if is_new and (own := next((it for it in hosts if it.uri == shared), None)):
            await client.move(own.id, shared, self.headers)  # This release may have other handlers.
        if not self.presence.is_oldest:
            return
        if not hosts:
            await client.register(shared, self.headers)
        for it in known:
            is_ours = it in hosts or any(name.startswith(f"{service.SERVICE}_") for name in it.services)
            if is_ours and self.presence.has_gone(pool_id_of(it.uri.rpartition("/")[0])):
                await (client.move(it.id, shared, self.headers) if it in hosts else client.remove(it.id))


@contextlib.asynccontextmanager
async def joined(
    runner: Runner,
    shared: Sequence[RestateService],
    client: RestateClient,
    listener: socket.socket,
    url: str,
    others: ASGIApp,
    drain: float,
) -> AsyncIterator[Member]:
    """Take work while the block lasts, and then hand it back. `others` answers what is not from Restate."""
    member = Member(runner, client, url, {it.name for it in shared})
    apps: dict[str, ASGIApp] = {
        "shifts": service.job_loop_endpoint(runner, pool_id_of(url)),
        "shared": service.shared_endpoint(shared),
    }

    def choose(scope: Scope) -> ASGIApp:
        if (part := scope["path"].split("/")[1]) == "alive":
            return PlainTextResponse("ok")
        if part not in apps:
            return others
        key = dict(scope["headers"]).get(_KEY_HEADER.encode(), b"")
        if not hmac.compare_digest(key, member.headers[_KEY_HEADER].encode()):
            return PlainTextResponse("Only Restate may call this.", 401)
        if runner.draining and part == "shifts":
            return PlainTextResponse("This runner is shutting down. Try another.", 503)
        return apps[part]

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await choose(scope)(scope, receive, send)

    await member.presence.look()
    async with serving(app, listener, http="zttp", http2=True, timeout_keep_alive=3600):
        works = member.keep_registered(), member.presence.keep_looking(), member.dispatcher.run()
        registering, *working = map(asyncio.create_task, works)
        try:
            yield member
        finally:
            member.ready = False
            registering.cancel()
            await runner.drain(drain)
            for task in working:
                task.cancel()
