"""Doing each chore when it is due."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NoReturn

from casework.chores.notifications import notify
from casework.chores.retention import tidy
from casework.ledger.changes.schedules import run_due
from casework.ledger.notices import Notice
from casework.model.clock import SECOND
from casework.model.errors import StorageError
from casework.operations.workspace import Workspace

log = logging.getLogger(__name__)

Chore = Callable[[Workspace], Awaitable[int | None]]
"""Gives the time at which it is next due, if it knows."""

_SOONEST, _AFTER_FAILURE = 0.2, 10


@contextlib.asynccontextmanager
async def doing_chores(workspace: Workspace) -> AsyncIterator[None]:
    rounds = [
        _repeat(workspace, start_scheduled, 60, lambda notice: notice.schedules),
        _repeat(workspace, notify, 60, lambda notice: notice.messages),
        _repeat(workspace, tidy, 3_600, lambda _: False),
    ]
    tasks = list(map(asyncio.create_task, rounds))
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()


async def start_scheduled(workspace: Workspace) -> int | None:
    return await workspace.ledger.write(run_due)


async def _repeat(
    workspace: Workspace, chore: Chore, at_least_every: float, matters: Callable[[Notice], bool]
) -> NoReturn:
    with workspace.changes(matters) as news:
        while True:
            news.clear()
            try:
                due_at = await chore(workspace)
                seconds = (
                    at_least_every if due_at is None else (due_at - workspace.ledger.clock.now()) / SECOND
                )
            except Exception as error:
                seconds = _AFTER_FAILURE
                if not isinstance(error, StorageError):  # the ledger reports those
                    log.exception("The chore %s broke off, and will be tried again.", chore.__name__)
            await asyncio.sleep(_SOONEST)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), min(seconds, at_least_every) - _SOONEST)
