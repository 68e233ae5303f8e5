"""A proxy in front of PostgreSQL that can be slow, counts round trips, and breaks a connection on request."""

import asyncio
import contextlib
import tempfile
import threading
from functools import partial
from pathlib import Path

import uvloop
from sqlalchemy import make_url

_SOCKET = ".s.PGSQL.5432"
_COMMIT = b"INSERT INTO receipts"


class Proxy:
    """Each direction takes `delay` seconds. `url` is the database's address through the proxy."""

    def __init__(self, database_url, delay=0.0):
        self._target, self._delay = make_url(database_url), delay
        self.round_trips, self._tasks = 0, set()
        self.on_commit = None
        """This is awaited once with a function that passes the next commit on. Its client gets no answer."""

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="casework-proxy-")
        self.url = f"postgresql://casework@/{self._target.database}?host={self._folder.name}"
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = asyncio.start_unix_server(self._serve, Path(self._folder.name, _SOCKET))
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._folder.cleanup()

    async def _close(self):
        self._server.close()
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _serve(self, from_client, to_client):
        self._tasks.add(asyncio.current_task())
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(to_client):
            from_server, to_server = await asyncio.open_unix_connection(
                Path(self._target.query["host"], _SOCKET)
            )
            answering = asyncio.create_task(self._answer(from_server, to_client))
            with contextlib.closing(to_server):
                while data := await from_client.read(1 << 20):
                    if _COMMIT in data and (intercept := self.on_commit):
                        self.on_commit = None
                        answering.cancel()
                        await answering  # It closes the client's connection.
                        await intercept(partial(_exchange, data, from_server, to_server))
                        return
                    self._send(to_server, data)

    async def _answer(self, from_server, to_client):
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(to_client):
            while data := await from_server.read(1 << 20):
                self.round_trips += data[-6:-1] == b"Z\0\0\0\x05"  # This message ends each answer.
                self._send(to_client, data)

    def _send(self, writer, data):
        def send():
            if not writer.is_closing():
                writer.write(data)

        self._loop.call_later(self._delay, send) if self._delay else send()


async def _exchange(request, from_server, to_server):
    to_server.write(request)
    await from_server.readuntil(b"Z\0\0\0\x05")
