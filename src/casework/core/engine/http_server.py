"""Serve an ASGI app on a socket, as one part of a larger program."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Iterator
from typing import Any

import uvicorn


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The program owns the signals.


@contextlib.asynccontextmanager
async def serving(app: Any, listener: socket.socket, grace: float = 0, **options: Any) -> AsyncIterator[None]:
    """Serve an application for as long as the block lasts.

    At the end, requests under way get `grace` seconds.
    """
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_config=None, access_log=False, server_header=False, **options
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        if grace:
            await asyncio.wait([task], timeout=grace)
        server.force_exit = True
        for connection in list(server.server_state.connections):
            connection.transport.close()
        await task
