"""Run the syncs that are due, and listen to each controller's events."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial
from typing import Any, NoReturn

from casework.core.model.clock import SECOND
from casework.core.model.errors import StorageError
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.store import following
from casework.kinds.controllers.store.commit_state import CALLS_DUE
from casework.kinds.controllers.store.following import Sync
from casework.kinds.controllers.sync import SyncRunner
from casework.kinds.controllers.watching import watch

log = logging.getLogger(__name__)

_SYNCS_AT_ONCE = 16
"""This many syncs run at once with one controller, so that a slow controller holds up no other."""
_AT_LEAST_EVERY, _AFTER_FAILURE = 30, 2


@contextlib.asynccontextmanager
async def following_controllers(controllers: Controllers) -> AsyncIterator[None]:
    task = asyncio.create_task(_keep_up(controllers))
    try:
        yield
    finally:
        task.cancel()


async def _keep_up(controllers: Controllers) -> NoReturn:
    """Keep a poller and a watcher running for each controller.

    After a new handshake only the watcher begins anew.
    """
    running: dict[object, asyncio.Task[None]] = {}
    try:
        while True:
            controllers.changed.clear()
            wanted: dict[object, Callable[[], Coroutine[Any, Any, None]]] = {}
            for it in (it for it in controllers.rows.values() if it.url):
                wanted[it.id] = partial(_sync_when_due, controllers, it.id)
                wanted[it.id, it.url, it.api_key] = partial(watch, controllers, it)
            for key in running.keys() - wanted.keys():
                running.pop(key).cancel()
            running |= {key: asyncio.create_task(wanted[key]()) for key in wanted.keys() - running.keys()}
            await controllers.changed.wait()
    finally:
        for task in running.values():
            task.cancel()


async def _sync_when_due(controllers: Controllers, controller_id: str) -> None:
    ledger, news, syncing = controllers.context.ledger, asyncio.Event(), set[str]()

    async def make(sync: Sync) -> None:
        try:
            await SyncRunner(controllers.remote_agents[sync.job.agent], controllers.gate, sync).run()
        except Exception as error:  # The ledger makes the sync due again soon.
            if not isinstance(error, StorageError):
                log.exception("A call to the controller of job %s broke off.", sync.job.id)
        finally:
            syncing.remove(sync.job.id)
            news.set()

    with ledger.listening(
        lambda changes: news.set() if CALLS_DUE in changes.topics or changes.missed else None
    ):
        async with asyncio.TaskGroup() as tasks:
            while True:
                news.clear()
                slugs, room = (
                    [it.slug for it in controllers.agents_of(controller_id)],
                    _SYNCS_AT_ONCE - len(syncing),
                )
                try:
                    syncs, due_at = await ledger.write(following.claim, slugs, list(syncing), room)
                except StorageError:
                    syncs, due_at = [], ledger.clock.now() + _AFTER_FAILURE * SECOND
                for sync in syncs:
                    syncing.add(sync.job.id)
                    tasks.create_task(make(sync))
                is_timed = due_at is not None and len(syncs) < room
                seconds = ((due_at or 0) - ledger.clock.now()) / SECOND if is_timed else _AT_LEAST_EVERY
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), min(seconds, _AT_LEAST_EVERY))
