"""Put the parts of a server together, and take them apart in the right order."""

import asyncio
import contextlib
import logging
import os
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from casework.app import config
from casework.app.data_folder import Address, DataFolder
from casework.app.project import ProjectLoader
from casework.app.services import create_workspace
from casework.app.web import create_app
from casework.core.engine.child import RestateChild
from casework.core.engine.engine import running_engine
from casework.core.engine.http_server import serving
from casework.core.engine.service import RestateService
from casework.core.ledger.changes.missions import ensure_default
from casework.core.model.errors import StorageError
from casework.core.runtime.execution.connections import CONNECTIONS_CHANGED, ConnectionScope
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.runner import Runner
from casework.core.workspace.periodic import running_periodic_tasks
from casework.core.workspace.workspace import Workspace
from casework.features.monitoring.metrics import Metrics
from casework.features.monitoring.traces import tracing
from casework.features.people.sessions import bind_owner_tokens
from casework.kinds.assistant import restate_exchanges, restate_sessions
from casework.kinds.chat.registry import ChatAgents
from casework.kinds.controllers.poller import following_controllers
from casework.kinds.controllers.registry import Controllers
from casework.kinds.workflows import restate_test_runs
from casework.kinds.workflows.project import Project
from casework.kinds.workflows.published import WorkflowStore

log = logging.getLogger(__name__)

_ASK_AGAIN_MILLISECONDS = 30_000
"""An MCP server that did not answer is asked again after this long."""


@dataclass
class ServerParts:
    """The parts that every server process has, whether it runs jobs, serves pages or does both."""

    workspace: Workspace
    runner: Runner
    address: Address
    on_deploy: Callable[[], None] = lambda: None


@contextlib.asynccontextmanager
async def opened_parts(
    project: Project, data: DataFolder, listener: socket.socket, *, runner_id: str = "", shared: bool = False
) -> AsyncIterator[ServerParts]:
    address, vault = Address(url_of(listener), data.token(), os.getpid()), config.vault_of(data)
    url = config.public_url() or address.url
    async with config.opened_ledger(data, shared=shared) as ledger, tracing(ledger):
        runner, mission_id = (
            Runner(ledger, project.registry, vault, id=runner_id),
            await ledger.write(ensure_default),
        )
        workspace = create_workspace(runner, mission_id, url, address.token, lambda: parts.on_deploy())
        with ledger.listening(workspace.service(Metrics).hear):
            async with in_background(_list_tools_once_connected(workspace)):
                yield (parts := ServerParts(workspace, runner, address))


async def load_agents(workspace: Workspace, project: Project) -> None:
    await workspace.service(ChatAgents).refresh(announce=False)
    await workspace.service(Controllers).refresh(announce=False)
    await _open_project(workspace, project)
    _report(workspace.registry)


async def _open_project(workspace: Workspace, project: Project) -> None:
    if project.catalog.needs_connections:
        scope = ConnectionScope(workspace.ledger, workspace.vault, project.registry.settings)
        project = replace(project, catalog=await project.catalog.with_connections(scope))
    await workspace.service(WorkflowStore).open(project)


async def _list_tools_once_connected(workspace: Workspace) -> NoReturn:
    """Ask the MCP servers that lacked their connection again, whenever a connection has changed."""
    with workspace.watch(lambda changes: CONNECTIONS_CHANGED in changes.topics) as changed:
        while True:
            await changed.wait()
            changed.clear()
            if (project := workspace.service(WorkflowStore).project).catalog.needs_connections:
                with contextlib.suppress(StorageError):
                    await _open_project(workspace, project)


def restate_services(workspace: Workspace) -> list[RestateService]:
    """Return the Restate services that the kinds of agent have, beside the core's own."""
    workflow_store = workspace.service(WorkflowStore)
    return [
        restate_test_runs.service(workflow_store),
        restate_sessions.service(workflow_store),
        restate_exchanges.service(workspace.ledger, workflow_store),
    ]


@contextlib.asynccontextmanager
async def running_server(
    loader: ProjectLoader,
    project: Project,
    data: DataFolder,
    listener: socket.socket,
    child: RestateChild | None,
    *,
    lasting: bool,
    agents: bool = False,
) -> AsyncIterator[Address]:
    """Run everything in one process, with the API and the console on `listener`. Without `child`, no job
    runs.

    Only a `lasting` server reloads agents, runs schedules and sends notifications.
    """
    async with opened_parts(project, data, listener) as parts, contextlib.AsyncExitStack() as stack:
        workspace, enter = parts.workspace, stack.enter_async_context
        if child is not None or agents:
            await load_agents(workspace, project)
        if lasting:
            await bind_owner_tokens(workspace)
        await enter(serving(create_app(workspace), listener, http="httptools", timeout_keep_alive=60))
        if child is not None:
            engine = await enter(running_engine(parts.runner, restate_services(workspace), child))
            workspace.restate, workspace.engine_ready = engine.client, lambda: engine.ready
            parts.on_deploy = engine.dispatcher.review_all_jobs
            await enter(following_controllers(workspace.service(Controllers)))
            await enter(running_periodic_tasks(workspace, lasting=lasting))
            if lasting:
                await enter(_reloading(loader, workspace))
            data.announce(parts.address)
        elif agents:
            await enter(running_periodic_tasks(workspace, lasting=False))
        yield parts.address


def _report(registry: AgentRegistry) -> None:
    for problem in registry.problems:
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
            await _open_project(workspace, await asyncio.to_thread(loader.load))
        except Exception:
            log.exception("The project could not be reloaded, and stays as it was. Save a file to try again.")
        else:
            log.info("Reloaded the agents: %s.", ", ".join(workspace.registry.agents) or "none")
            _report(workspace.registry)

    watching = asyncio.create_task(watch())
    await asyncio.sleep(0)  # The task must be watching before anybody is told that the server is ready.
    try:
        yield
    finally:
        done.set()
        await watching


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextlib.asynccontextmanager
async def in_background(work: Coroutine[Any, Any, NoReturn]) -> AsyncIterator[None]:
    """Run `work` as a task for as long as the block lasts."""
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
