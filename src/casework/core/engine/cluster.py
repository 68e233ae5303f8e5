"""Run as one runner among several, on a Restate cluster that somebody else operates.

Restate sends a service's invocations to one address. Each runner therefore has a job loop service of its own,
and needs no load balancer. The assistant and the test runs are served by the runner that has been there
longest.
"""

import asyncio
import contextlib
import hashlib
import hmac
import json
import logging
import socket
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import NoReturn

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from casework.core.engine import service
from casework.core.engine.client import EngineError, RestateClient
from casework.core.engine.dispatcher import Dispatcher
from casework.core.engine.http_server import serving
from casework.core.engine.service import RestateService
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.changes import runners
from casework.core.ledger.rows import RunnerRow
from casework.core.model.errors import StorageError
from casework.core.runtime.runner import Runner

log = logging.getLogger(__name__)

BEAT_SECONDS = 2
MISSED_BEATS = 5
"""A runner counts as gone once we have sent this many heartbeats and it has sent none.

Counting our own heartbeats means that neither a wrong clock nor a lost database removes a runner.
"""

_KEY_HEADER = "x-casework-key"


def id_of(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:12]


class Member:
    def __init__(self, runner: Runner, client: RestateClient, url: str, shared_names: set[str]) -> None:
        self._shared_names = shared_names
        self.ready = False
        self.dispatcher = Dispatcher(runner, client, service.job_loop_service_name(runner.id))
        self.headers = {_KEY_HEADER: runner.vault.derive("calls from Restate")[0].hex()}
        self._runner, self._client, self._url = runner, client, url
        self._news, self._silent = asyncio.Event(), Counter[RunnerRow]()
        self._all: list[RunnerRow] = []

    def hear(self, changes: ChangeSet) -> None:
        if changes.runners and changes.foreign:
            self._news.set()

    async def keep_beating(self) -> NoReturn:
        ledger, is_on_time = self._runner.ledger, False
        while True:
            self._news.clear()
            try:
                await self.beat()
                self._silent = Counter({it: self._silent[it] + is_on_time for it in self._all})
                if gone := [it for it, beats in self._silent.items() if beats >= MISSED_BEATS]:
                    log.warning("The runner at %s is silent, and its cases go on elsewhere.", gone[0].url)
                    await ledger.write(runners.remove, gone)
                    continue
            except StorageError:
                self._silent.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), BEAT_SECONDS)
            is_on_time = not self._news.is_set()

    async def beat(self) -> None:
        runner = self._runner
        agents = [] if runner.draining else list(runner.registry.agents)
        self._all = await runner.ledger.write(runners.heartbeat, runner.id, self._url, agents)
        runner.peers = Counter(slug for it in self._all for slug in json.loads(it.agents))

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
            await asyncio.sleep(BEAT_SECONDS if self.ready else 0.25)

    async def _register(self, is_new: bool) -> None:
        client, own, shared = self._client, f"{self._url}/shifts", f"{self._url}/shared"
        known = await client.deployments()
        if is_new or not any(service.job_loop_service_name(self._runner.id) in it.services for it in known):
            await client.register(own, self.headers)
        if not self._all or self._all[0].id != self._runner.id:
            return
        hosts = [it for it in known if self._shared_names.intersection(it.services)]
        for it in (it for it in hosts if is_new or it.uri != shared):
            await client.move(it.id, shared, self.headers)
        if not hosts:
            await client.register(shared, self.headers)
        # The heartbeat follows the list, so that every runner in the list is also known here.
        await self.beat()
        living = {service.job_loop_service_name(it.id) for it in self._all}
        for it in known:
            if any(name.startswith(f"{service.SERVICE}_") and name not in living for name in it.services):
                await client.remove(it.id)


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
    member, ledger = Member(runner, client, url, {it.name for it in shared}), runner.ledger
    apps = {"shifts": service.job_loop_endpoint(runner), "shared": service.shared_endpoint(shared)}

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if (part := apps.get(scope["path"].split("/")[1])) is None:
            await others(scope, receive, send)
        elif hmac.compare_digest(
            dict(scope["headers"]).get(_KEY_HEADER.encode(), b""), member.headers[_KEY_HEADER].encode()
        ):
            await part(scope, receive, send)
        else:
            await PlainTextResponse("Only Restate may call this.", 401)(scope, receive, send)

    await member.beat()
    await ledger.write(runners.remove, [])
    async with serving(app, listener, http="zttp", http2=True, timeout_keep_alive=3600):
        beating, *working = map(
            asyncio.create_task, (member.keep_beating(), member.keep_registered(), member.dispatcher.run())
        )
        try:
            with ledger.listening(member.hear):
                yield member
        finally:
            member.ready = False
            working[0].cancel()
            draining = asyncio.create_task(runner.drain(drain))
            await asyncio.sleep(0)
            with contextlib.suppress(StorageError):
                await member.beat()
            await draining
            for task in (beating, *working):
                task.cancel()
            with contextlib.suppress(StorageError):
                await ledger.write(runners.leave, runner.id)
