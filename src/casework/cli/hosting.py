"""Host a server inside a command.

The server runs on a thread of its own, which leaves the main one to the terminal.
"""

import asyncio
import contextlib
import gc
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

from casework.app.data_folder import Address, DataFolder
from casework.cli.debugging import handle_breakpoints
from casework.cli.terminal import err, show_logs
from casework.core.engine import binary
from casework.core.engine.child import RestateChild
from casework.core.model.errors import SetupError

DEFAULT_PORT = 8420

_STOP_SECONDS = 15
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def check_project(project: Path) -> None:
    if not any((project / name).exists() for name in ("agents", "workflows", "casework.toml")):
        raise SetupError(
            f"{project.resolve()} is not a Casework project: it has no agents, workflows or casework.toml. "
            "Name the project's folder, or make one with `casework init`."
        )


@contextlib.contextmanager
def hosted(
    project: Path,
    data: DataFolder,
    host: str = "127.0.0.1",
    port: int | None = 0,
    *,
    engine: bool,
    agents: bool = False,
    lasting: bool = False,
) -> Iterator[Address]:
    """Serve the data folder while the block lasts.

    Without `engine` no job runs, and the agents are loaded only with `agents`, for a replay.
    """
    agents = agents or engine
    show_logs()
    handle_breakpoints()
    with contextlib.ExitStack() as parts:
        # A folder in use is reported first, since a command can then use its server from anywhere.
        if agents and not data.path.exists():
            check_project(project)
        parts.enter_context(data.held())
        if agents:
            check_project(project)
        listener = parts.enter_context(listen(host, port))
        child = parts.enter_context(RestateChild(restate_server(), data.path)) if engine else None
        parts.enter_context(contextlib.redirect_stdout(sys.stderr))

        collect_garbage_less_often()
        # Restate starts while these are imported.
        from casework.app.project import ProjectLoader
        from casework.app.server import running_server
        from casework.kinds.workflows.project import Project

        loader = ProjectLoader(project)
        loaded = loader.load() if agents else Project()
        yield parts.enter_context(
            on_thread(running_server(loader, loaded, data, listener, child, lasting=lasting, agents=agents))
        )


def collect_garbage_less_often() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # Imports and steps both make many small objects.


def restate_server() -> Path:
    return binary.find_server() or _fetch()


def _fetch() -> Path:
    from rich.progress import BarColumn, DownloadColumn, Progress

    err.print(f"Fetching the Restate server {binary.VERSION}, once, into {binary.cached_path().parent}")
    with Progress(
        "{task.description}", BarColumn(), DownloadColumn(), console=err, transient=True
    ) as progress:
        task = progress.add_task("", total=None)
        told = set()

        def report(doing: str, done: int, total: int | None) -> None:
            progress.update(task, description=doing, completed=done, total=total)
            if not err.is_terminal and (mark := (doing, done // 50_000_000)) not in told:
                told.add(mark)
                err.print(f"{doing}: {done // 1_000_000} MB")

        return binary.fetch_server(report)


def listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        cause = (error.strerror or "").partition(" (while")[0]
        raise SetupError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from error


@contextlib.contextmanager
def on_thread(
    server: contextlib.AbstractAsyncContextManager[Address], stop_seconds: float = _STOP_SECONDS
) -> Iterator[Address]:
    import uvloop

    ready: Future[Address] = Future()
    stop: Future[None] = Future()

    async def serve() -> None:
        try:
            async with server as address:
                ready.set_result(address)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    def work() -> None:
        loop = uvloop.new_event_loop()
        serving = loop.create_task(serve())
        while not serving.done():
            # `sys.exit()` in a task that an agent's code made comes out here, and must end only that task.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                loop.run_until_complete(serving)

    thread = threading.Thread(target=work, name="casework-server", daemon=True)
    thread.start()
    try:
        address = ready.result()
        # What is loaded by now stays, so the collector need not look at it again.
        gc.freeze()
        yield address
    finally:
        stop.set_result(None)
        thread.join(stop_seconds if ready.done() else 0)
