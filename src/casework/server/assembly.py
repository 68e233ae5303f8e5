"""Putting the parts together, and taking them apart in order."""

import asyncio
import contextlib
import logging
import os
import re
import socket
from collections.abc import AsyncIterator

from casework.chat.registry import ChatAgents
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
from casework.remote.courier import following_controllers
from casework.remote.peer import Premises
from casework.remote.registry import Controllers
from casework.runtime.roster import Roster
from casework.runtime.runner import Runner
from casework.server.folder import Address, DataFolder
from casework.web.app import create_app
from casework.workflows.project import Project, ProjectLoader

log = logging.getLogger(__name__)

_ASK_AGAIN_MILLISECONDS = 30_000
"""An MCP server that did not answer."""


def ledger_url(data: DataFolder) -> str:
    return os.environ.get("CASEWORK_DATABASE_URL") or sqlite_url(data.ledger)


@contextlib.asynccontextmanager
async def assembled(
    loader: ProjectLoader,
    project: Project,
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
        runner = Runner(ledger, project.roster, Vault(data.secret_key()))
        engine: Engine | None = None
        mission_id = await ledger.write(ensure_default)
        address = Address(_url(listener), data.token(), os.getpid())

        def deploy(roster: Roster) -> None:
            workspace.roster = runner.roster = roster
            if engine is not None:
                engine.dispatcher.sweep_soon()

        url = _public_url() or address.url
        controllers = Controllers(Premises(ledger, runner.vault, mission_id, url), runner.gate, deploy)
        workspace = Workspace(
            ledger,
            project.roster,
            ChatAgents(ledger, controllers.take),
            controllers,
            runner.vault,
            mission_id,
            lambda: engine is not None and engine.ready,
            url,
            address.token,
        )
        if child is not None:
            await workspace.chat_agents.refresh(announce=False)
            await controllers.refresh(announce=False)
            await workspace.library.open(project)
            _report(workspace.roster)
        app = create_app(workspace)
        await parts.enter_async_context(serving(app, listener, http="httptools", timeout_keep_alive=60))
        if child is not None:
            engine = await parts.enter_async_context(running_engine(runner, workspace.library, child))
            workspace.restate = engine.client
            await parts.enter_async_context(following_controllers(controllers))
            if lasting:
                await parts.enter_async_context(doing_chores(workspace))
                await parts.enter_async_context(_reloading(loader, workspace))
            data.announce(address)
        yield address


def _report(roster: Roster) -> None:
    for problem in roster.problems:
        log.error("%s\n%s", problem, problem.consequence)


@contextlib.asynccontextmanager
async def _reloading(loader: ProjectLoader, workspace: Workspace) -> AsyncIterator[None]:
    from watchfiles import DefaultFilter, awatch

    done, not_ignored = asyncio.Event(), DefaultFilter()

    async def watch() -> None:
        async for changes in awatch(
            loader.folder,
            watch_filter=lambda change, path: loader.is_made_of(path) and not_ignored(change, path),
            stop_event=done,
            ignore_permission_denied=True,
            rust_timeout=_ASK_AGAIN_MILLISECONDS,
            yield_on_timeout=True,
        ):
            if len(changes) or await asyncio.to_thread(loader.has_news):
                await reload()

    async def reload() -> None:
        try:
            await workspace.library.open(await asyncio.to_thread(loader.load))
        except Exception:
            log.exception("The project could not be reloaded, and stays as it was. Save a file to try again.")
        else:
            log.info("Reloaded the agents: %s.", ", ".join(workspace.roster.agents) or "none")
            _report(workspace.roster)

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
