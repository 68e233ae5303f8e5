"""Ask Restate for an owner for every slice of a job that has work."""

import asyncio
import contextlib
import logging
import time
from functools import partial
from typing import NoReturn

from casework.core.engine.client import EngineError, RestateClient
from casework.core.engine.service import timer_key
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.queries.runnable import runnable
from casework.core.ledger.rows import Owner
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.errors import StorageError
from casework.core.runtime.runner import Runner

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10
_SWEEP_AFTER_FAILURE_SECONDS = 0.5
_SENDERS = 8
_HEAD_START_SECONDS = 1
"""A job loop that ends within this time is never sent to Restate, which would cost more than the loop did."""
_JOBS_WITHOUT_RESTATE = 100
"""When this many jobs are running here, further ones begin only through Restate."""
_OVERDUE_SECONDS = 15
"""A slice to which Restate has given no owner for this long begins here. Its request may be stuck."""
_OTHERS_FIRST_SECONDS = 1
"""A runner leaves a slice to the others for this long if it is not its turn, or it has one of that job."""
_AGAIN = "again"
"""Requests that are repeated until they are met have this idempotency key, so that they do not pile up."""


class Dispatcher:
    """Sends slices to Restate.

    A send may fail and Restate may lose its data, so a regular sweep of the ledger makes up for both. A
    runner that `is_alone` begins a job loop at once, since Restate could choose no other.
    """

    def __init__(self, runner: Runner, client: RestateClient, service: str, *, is_alone: bool) -> None:
        self._runner, self._client, self._service, self._is_alone = runner, client, service, is_alone
        self._queue: asyncio.Queue[tuple[str, str]] = asyncio.Queue()
        self._queued: set[str] = set()
        self._left_to_others: dict[str, asyncio.TimerHandle] = {}
        self._wanted_since: dict[str, float] = {}
        self._sweep_wanted = asyncio.Event()

    async def run(self) -> None:
        with self._runner.ledger.listening(self._hear):
            async with asyncio.TaskGroup() as tasks:
                for _ in range(_SENDERS):
                    tasks.create_task(self._keep_sending())
                await self._keep_sweeping()

    def sweep_soon(self) -> None:
        self._sweep_wanted.set()

    def review_all_jobs(self) -> None:
        """Look at every job again, since the agents have changed or some news was missed."""
        self.sweep_soon()
        self._runner.nudge_all()

    def _hear(self, changes: ChangeSet) -> None:
        if changes.missed:
            self.review_all_jobs()
        self._runner.hear(changes)
        for job_id in changes.owner_changed & self._left_to_others.keys():
            self._left_to_others.pop(job_id).cancel()
        for turn, name in enumerate(sorted(changes.slices_wanted), changes.turn):
            job_id, is_first = ids.job_of(name), name.endswith(":0")
            # Every runner hears of the commit. The key makes the sends of one pool count as one.
            key = changes.id if is_first else _AGAIN
            if self._runner.peers.is_our_turn(turn) if is_first else not self._runner.has_room(job_id):
                self._start(name, key)
            elif job_id not in self._left_to_others:
                self._left_to_others[job_id] = asyncio.get_running_loop().call_later(
                    _OTHERS_FIRST_SECONDS, self._start_after_all, name, key
                )

    def _start_after_all(self, name: str, key: str) -> None:
        del self._left_to_others[ids.job_of(name)]
        self._start(name, key)

    def _start(self, name: str, key: str) -> None:
        runner, job_id = self._runner, ids.job_of(name)
        if runner.draining or runner.has_job_loop(name) or name in self._queued:
            return
        if self._is_alone and (runner.job_count < _JOBS_WITHOUT_RESTATE or runner.is_running(job_id)):
            self._begin_with_head_start(name, key)
        else:
            self._queued.add(name)
            self._queue.put_nowait((name, key))

    def _begin_with_head_start(self, name: str, key: str) -> None:
        """Begin a job loop now. Restate is told only if it goes on for long, fails or leaves a timer."""
        tell_restate = partial(self._queue.put_nowait, (name, key))
        later = asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, tell_restate)

        def on_end(job_loop: asyncio.Task[int | None]) -> None:
            later.cancel()
            if job_loop.cancelled() or job_loop.exception() or job_loop.result() is not None:
                tell_restate()

        self._runner.begin(name).add_done_callback(on_end)

    def _begin_without_restate(self, name: str) -> None:
        if not self._runner.draining and self._runner.job_count < _JOBS_WITHOUT_RESTATE:
            self._runner.begin(name)

    async def _keep_sending(self) -> NoReturn:
        while True:
            name, key = await self._queue.get()
            self._queued.discard(name)
            if not await self._try_to_send(name, key):
                self._begin_without_restate(name)

    async def _try_to_send(self, name: str, key: str, delay_ms: int = 0) -> bool:
        try:
            await self._client.send_job_loop(self._service, name, key, delay_ms)
        except EngineError as error:
            log.debug("The slice %s was not sent: %s", name, error)
            self.sweep_soon()
            return False
        return True

    async def _keep_sweeping(self) -> NoReturn:
        while True:
            self._sweep_wanted.clear()
            try:
                await self._sweep()
            except StorageError as error:
                log.debug("The sweep broke off: %s", error)
                self.sweep_soon()
            await asyncio.sleep(_SWEEP_AFTER_FAILURE_SECONDS)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._sweep_wanted.wait(), SWEEP_SECONDS)

    async def _sweep(self) -> None:
        runner, clock = self._runner, self._runner.ledger.clock
        horizon = clock.now() + 2 * SWEEP_SECONDS * SECOND
        found = await runner.ledger.read(runnable, horizon, list(runner.registry.agents))
        now, owned = clock.now(), {it.job_id for it in found.owners}
        due = [job_id for job_id, due_at in found.due.items() if due_at <= now]
        for job_id in due:
            if not runner.has_room(job_id):
                runner.nudge(job_id)  # A full job loop asks again for another slice.
        wanted = [it.name for it in found.owners if self._is_abandoned(it)]
        wanted += [f"{job_id}:0" for job_id in due if job_id not in owned]
        self._wanted_since = {name: self._wanted_since.get(name, time.monotonic()) for name in wanted}
        for name, since in self._wanted_since.items():
            if time.monotonic() > since + _OVERDUE_SECONDS:
                self._begin_without_restate(name)
            self._start(name, _AGAIN)
        for job_id, due_at in found.due.items():
            if due_at > now:
                await self._try_to_send(
                    f"{job_id}:0", timer_key(due_at), max(due_at - clock.now(), 0) // 1000
                )

    def _is_abandoned(self, owner: Owner) -> bool:
        if owner.runner_id == self._runner.id:
            return not self._runner.has_job_loop(owner.name)
        return self._runner.peers.has_gone(owner.runner_id)
