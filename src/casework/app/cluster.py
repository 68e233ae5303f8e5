"""Run the web server of `casework serve` or the runner of `casework runner`.

Any number of each can share a ledger.
"""

import asyncio
import contextlib
import logging
import os
import socket
from collections.abc import AsyncIterator
from typing import NoReturn

from casework.app import config, config_checks
from casework.app.data_folder import Address, DataFolder
from casework.app.server import (
    ServerParts,
    in_background,
    load_agents,
    opened_parts,
    restate_services,
    url_of,
)
from casework.app.web import create_app, create_probes
from casework.core.engine import cluster
from casework.core.engine.client import EngineError, RestateClient
from casework.core.engine.http_server import serving
from casework.core.engine.presence import new_runner_id
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.runner_sessions import runners_present
from casework.core.model.errors import SetupError, StorageError
from casework.core.runtime.runner import Runner
from casework.core.workspace.periodic import running_periodic_tasks
from casework.core.workspace.workspace import Workspace
from casework.features.people.sessions import bind_owner_tokens
from casework.kinds.chat.registry import ChatAgents
from casework.kinds.controllers.poller import following_controllers
from casework.kinds.controllers.registry import Controllers
from casework.kinds.workflows.project import Project
from casework.kinds.workflows.published import WorkflowStore

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def web_server(project: Project, data: DataFolder, listener: socket.socket) -> AsyncIterator[Address]:
    async with _shared(project, data, listener, "") as (parts, client):
        workspace, can_run = parts.workspace, asyncio.Event()
        workspace.engine_ready = can_run.is_set
        await bind_owner_tokens(workspace)
        async with (
            in_background(_keep_looking(workspace, client, can_run)),
            serving(create_app(workspace), listener, grace=5, http="httptools", timeout_keep_alive=60),
        ):
            yield parts.address


@contextlib.asynccontextmanager
async def runner(
    project: Project, data: DataFolder, listener: socket.socket, url: str | None, drain: float
) -> AsyncIterator[Address]:
    """Run a runner for as long as the block lasts. `url` is where Restate reaches it."""
    url = (url or _reachable(listener)).rstrip("/")
    async with _shared(project, data, listener, new_runner_id(cluster.pool_id_of(url))) as (parts, client):
        workspace = parts.workspace
        joining = cluster.joined(
            parts.runner, restate_services(workspace), client, listener, url, create_probes(workspace), drain
        )
        async with (
            joining as member,
            running_periodic_tasks(workspace),
            following_controllers(workspace.service(Controllers)),
        ):
            workspace.engine_ready, parts.on_deploy = lambda: member.ready, member.dispatcher.review_all_jobs
            yield parts.address._replace(url=url)


@contextlib.asynccontextmanager
async def _shared(
    project: Project, data: DataFolder, listener: socket.socket, runner_id: str
) -> AsyncIterator[tuple[ServerParts, RestateClient]]:
    if not os.environ.get("CASEWORK_DATABASE_URL", "").startswith("postgres"):
        raise SetupError(
            "Several processes need PostgreSQL. Set CASEWORK_DATABASE_URL to "
            "postgresql://USER:PASSWORD@HOST/NAME, or use `casework dev`."
        )
    client = RestateClient.at(*config.restate_urls())
    async with opened_parts(project, data, listener, runner_id=runner_id, shared=True) as parts:
        workspace = parts.workspace
        workspace.restate = client
        await config_checks.check_key(workspace.ledger, workspace.vault)
        await config_checks.check_outputs(workspace.ledger)
        with (
            workspace.watch(lambda changes: changes.agents and changes.foreign) as news,
            workspace.ledger.listening(_log_ends),
        ):
            await load_agents(workspace, project)
            try:
                async with in_background(_keep_current(workspace, parts.runner, news)):
                    yield parts, client
            finally:
                await client.close()


def _log_ends(changes: ChangeSet) -> None:
    for job_id, status in (it for it in changes.ended if it[0] in changes.status_changed):
        log.info("Job %s has ended as %s.", job_id, status, extra={"job_id": job_id, "status": status})


async def _keep_current(workspace: Workspace, runner: Runner, news: asyncio.Event) -> NoReturn:
    """Reload the agents whenever another process has published a change.

    Meanwhile no case is claimed, so none gets an old version.
    """
    while True:
        await news.wait()
        runner.is_current.clear()
        news.clear()
        try:
            await workspace.service(ChatAgents).refresh(announce=False)
            await workspace.service(Controllers).refresh(announce=False)
            await workspace.service(WorkflowStore).refresh()
        except StorageError:
            news.set()
            await asyncio.sleep(1)
        except Exception:
            log.exception("The agents could not be read again, and stay as they were.")
        finally:
            runner.is_current.set()


async def _keep_looking(workspace: Workspace, client: RestateClient, can_run: asyncio.Event) -> NoReturn:
    """Keep `can_run` set while Restate answers and at least one runner is alive."""
    while True:
        try:
            await client.check()
            is_up = bool(await workspace.ledger.read(runners_present))
        except (EngineError, StorageError):
            is_up = False
        can_run.set() if is_up else can_run.clear()
        await asyncio.sleep(2 if is_up else 0.25)


def _reachable(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host not in ("0.0.0.0", "::"):
        return url_of(listener)
    try:
        return f"http://{socket.gethostbyname(socket.gethostname())}:{port}"
    except OSError:
        raise SetupError(
            "This machine's address is not known. Say with --url where Restate reaches it."
        ) from None
