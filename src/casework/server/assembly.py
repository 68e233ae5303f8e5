"""Putting the parts together, and taking them apart in order."""

import asyncio
import contextlib
import logging
import os
import re
import socket
from collections.abc import AsyncIterator

from casework.chores.rounds import doing_chores
from casework.engine.child import RestateChild
from casework.engine.engine import Engine, running_engine
from casework.engine.listening import serving
from casework.governance.vault import Vault
from casework.ledger.changes.missions import ensure_default
from casework.ledger.database import sqlite_url
from casework.ledger.ledger import open_ledger
from casework.model.errors import SetupError
from casework.operations.workspace import Workspace
from casework.runtime import project_file
from casework.runtime.loader import Loader
from casework.runtime.roster import Roster
from casework.runtime.runner import Runner
from casework.server.folder import Address, DataFolder
from casework.web.app import create_app

log = logging.getLogger(__name__)


def ledger_url(data: DataFolder) -> str:
    return os.environ.get("CASEWORK_DATABASE_URL") or sqlite_url(data.ledger)


@contextlib.asynccontextmanager
async def assembled(
    loader: Loader,
    roster: Roster,
    data: DataFolder,
    listener: socket.socket,
    child: RestateChild | None,
    *,
    lasting: bool,
) -> AsyncIterator[Address]:
    """Serve the API and the console on `listener`. Without `child`, no job runs.

    Only a `lasting` server reloads agents, runs schedules and sends notifications.
    """
    async with contextlib.AsyncExitStack() as parts:
        ledger = await parts.enter_async_context(open_ledger(ledger_url(data), data.outputs))
        runner = Runner(ledger, roster, Vault(data.secret_key()))
        engine: Engine | None = None
        mission_id = await ledger.write(ensure_default)
        address = Address(_url(listener), data.token(), os.getpid())
        workspace = Workspace(
            ledger,
            roster,
            runner.vault,
            mission_id,
            lambda: engine is not None and engine.ready,
            _public_url() or address.url,
            address.token,
        )
        app = create_app(workspace)
        await parts.enter_async_context(serving(app, listener, http="httptools", timeout_keep_alive=60))
        if child is not None:
            engine = await parts.enter_async_context(running_engine(runner, child))
            if lasting:
                await parts.enter_async_context(doing_chores(workspace))
                await parts.enter_async_context(_reloading(loader, workspace, runner, engine))
            data.announce(address)
        yield address


def report(roster: Roster) -> None:
    for problem in roster.problems:
        log.error("%s\n%s", problem, problem.consequence)


@contextlib.asynccontextmanager
async def _reloading(
    loader: Loader, workspace: Workspace, runner: Runner, engine: Engine
) -> AsyncIterator[None]:
    from watchfiles import PythonFilter, awatch

    done = asyncio.Event()

    async def watch() -> None:
        watched = PythonFilter(extra_extensions=[project_file.NAME])
        async for _ in awatch(
            loader.project, watch_filter=watched, stop_event=done, ignore_permission_denied=True
        ):
            workspace.roster = runner.roster = await asyncio.to_thread(loader.load)
            log.info("Reloaded the agents: %s.", ", ".join(runner.roster.agents) or "none")
            report(runner.roster)
            engine.dispatcher.sweep_soon()

    watching = asyncio.create_task(watch())
    await asyncio.sleep(0)  # so that it watches before anybody is told that we are ready
    try:
        yield
    finally:
        done.set()
        await watching


def _public_url() -> str:
    url = os.environ.get("CASEWORK_URL", "").strip().rstrip("/")
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+", url):
        raise SetupError(
            f"CASEWORK_URL is {url!r}. Write a scheme and a host alone: https://casework.example"
        )
    return url


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
