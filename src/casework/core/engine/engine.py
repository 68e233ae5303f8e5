"""Run the engine of a single server: keep the Restate process alive, register our endpoint, and send job
loops.
"""

import asyncio
import contextlib
import logging
import socket
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import NoReturn

from casework.core.engine.child import RestateChild
from casework.core.engine.client import EngineError, RestateClient
from casework.core.engine.dispatcher import Dispatcher
from casework.core.engine.http_server import serving
from casework.core.engine.identity import public_key
from casework.core.engine.service import SERVICE, RestateService, endpoint
from casework.core.ledger.runner_sessions import runners_present
from casework.core.model.errors import SetupError
from casework.core.runtime.runner import Runner

log = logging.getLogger(__name__)

_START_SECONDS = 60
_STARTS = 4
_WATCH_SECONDS = 0.25
_DRAIN_SECONDS = 5


class Engine:
    def __init__(self, runner: Runner, child: RestateChild, client: RestateClient, uri: str) -> None:
        self.ready = False
        self.dispatcher = Dispatcher(runner, client, SERVICE, is_alone=True)
        self._child, self.client, self._uri = child, client, uri

    async def connect(self) -> None:
        """Wait until Restate is up and knows the runner."""
        deadline, starts = time.monotonic() + _START_SECONDS, 1
        while True:
            try:
                if elsewhere := [it for it in await self.client.deployments() if it.uri != self._uri]:
                    for it in elsewhere:
                        await self.client.move(it.id, self._uri)
                    # It may have called whatever has our old port, and would wait a year for the answer.
                    self._child.start()
                    continue
                await self.client.register(self._uri)
                break
            except EngineError as error:
                if time.monotonic() > deadline:
                    raise self._cannot_start(str(error)) from error
            if not self._child.alive:
                if starts == _STARTS:
                    raise self._cannot_start(self._child.last_words())
                # The server of a process that was just killed may still hold the folder.
                await asyncio.sleep(0.1 * starts)
                starts += 1
                self._child.start()
            await asyncio.sleep(0.02)
        self.ready = True
        self.dispatcher.sweep_soon()

    async def keep_alive(self) -> NoReturn:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if self.ready and self._child.alive and self._child.socket("ingress").exists():
                continue
            if self.ready:
                log.warning("Restate has stopped, and is being started again. Nothing is lost.")
            self.ready = False
            try:
                self._child.start()
                await self.connect()
            except (SetupError, OSError) as error:
                log.error("%s", error)
                await asyncio.sleep(5)

    def _cannot_start(self, cause: str) -> SetupError:
        return SetupError(
            f"Restate does not start: {cause} See {self._child.log_file}. If its data is damaged, "
            f"delete {self._child.folder}: jobs go on from the ledger."
        )


@contextlib.asynccontextmanager
async def running_engine(
    runner: Runner, shared: Sequence[RestateService], child: RestateChild
) -> AsyncIterator[Engine]:
    """Drive `runner` while the block lasts, and then hand its cases back."""
    if await runner.ledger.read(runners_present):
        raise SetupError(
            "A runner is at work on this ledger. Use `casework serve` and its API, or stop the runners first."
        )
    listener = _listen(child.port_file)
    client = RestateClient.over_sockets(child.socket("ingress"), child.socket("admin"))
    engine = Engine(runner, child, client, f"http://127.0.0.1:{listener.getsockname()[1]}")
    app = endpoint(runner, shared, public_key(child.key_file))
    async with serving(app, listener, http="zttp", http2=True, timeout_keep_alive=3600):
        tasks: list[asyncio.Task[None]] = []
        try:
            await engine.connect()
            tasks += map(asyncio.create_task, (engine.dispatcher.run(), engine.keep_alive()))
            yield engine
        finally:
            engine.ready = False
            for task in tasks:
                task.cancel()
            await runner.drain(_DRAIN_SECONDS)
            await client.close()
            child.kill()


def _listen(port_file: Path) -> socket.socket:
    """Listen on the port of the last start if it is free, since Restate may already be calling it."""
    try:
        return socket.create_server(("127.0.0.1", int(port_file.read_text())))
    except (OSError, ValueError, OverflowError):
        listener = socket.create_server(("127.0.0.1", 0))
        with contextlib.suppress(OSError):
            port_file.write_text(str(listener.getsockname()[1]))
        return listener
