"""Run each periodic task when it is due."""

import asyncio
import contextlib
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import NoReturn

from casework.core.model.clock import SECOND
from casework.core.model.errors import StorageError
from casework.core.workspace.workspace import Workspace

log = logging.getLogger(__name__)


_AFTER_FAILURE = 10


class PeriodicTask(ABC):
    """The extension point for work that the workspace does by itself.

    Several processes may run the same task at once, so it keeps its state in the ledger.
    """

    every_seconds: float = 60
    """The task runs at least this often."""
    topic: str | None = None
    """The task also runs after each commit that has this topic."""
    pause_seconds = 0.2
    """It rests at least this long between two runs."""
    runs_in_commands = False
    """If this is set, it also runs while a command is the data folder's server."""

    @abstractmethod
    async def run(self, workspace: Workspace) -> int | None:
        """Do what is due, and return the time at which more will be due, if that is known."""


@contextlib.asynccontextmanager
async def running_periodic_tasks(workspace: Workspace, *, lasting: bool = True) -> AsyncIterator[None]:
    """Run the periodic tasks for as long as the block lasts."""
    tasks = [
        asyncio.create_task(_repeat(workspace, it))
        for it in workspace.ledger.extensions.all(PeriodicTask)
        if lasting or it.runs_in_commands
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()


async def _repeat(workspace: Workspace, task: PeriodicTask) -> NoReturn:
    with workspace.watch(lambda changes: task.topic in changes.topics) as news:
        while True:
            news.clear()
            try:
                due_at = await task.run(workspace)
                seconds = (
                    task.every_seconds if due_at is None else (due_at - workspace.ledger.clock.now()) / SECOND
                )
            except Exception as error:
                seconds = _AFTER_FAILURE
                if not isinstance(error, StorageError):  # The ledger reports those.
                    log.exception("The task %s broke off, and will be tried again.", type(task).__name__)
            await asyncio.sleep(task.pause_seconds)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), min(seconds, task.every_seconds) - task.pause_seconds)
