"""Start a job loop for whatever the ledger says can run, and tell Restate about it."""

import asyncio
import contextlib
import logging
from typing import NoReturn

from casework.core.engine.client import EngineError, RestateClient
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.queries.runnable import runnable
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.errors import StorageError
from casework.core.runtime.runner import Runner, job_loop_name

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10
_SWEEP_AFTER_FAILURE_SECONDS = 0.5
_SENDERS = 8
_HEAD_START_SECONDS = 0.05
"""A job loop that ends within this time is never sent to Restate, which would cost more than the loop did."""
_JOBS_WITH_HEAD_START = 100
"""When this many jobs are running here, further ones wait in Restate's queue."""


class Dispatcher:
    """Sends job loops to Restate.

    A send may fail and Restate may lose its data, so a regular sweep of the ledger makes up for both.
    """

    def __init__(self, runner: Runner, client: RestateClient, service: str) -> None:
        self._runner, self._client, self._service = runner, client, service
        self._queue: asyncio.Queue[str] = asyncio.Queue()
        self._queued: set[str] = set()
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
        """Look at every job again, since the agents or runners have changed or some news was missed."""
        self.sweep_soon()
        self._runner.nudge_all()

    def _hear(self, changes: ChangeSet) -> None:
        if changes.missed or changes.runners:
            self.review_all_jobs()
        for job_id in changes.interrupted:
            self._runner.nudge(job_id)
        for job_id in changes.woken:
            self._wake(job_id)

    def _wake(self, job_id: str) -> None:
        runner = self._runner
        if runner.draining or runner.nudge(job_id) or job_id in self._queued:
            return
        name = job_loop_name(job_id)
        # A full job loop keeps asking for another until that has begun, so it does not wait for Restate.
        if runner.job_count < _JOBS_WITH_HEAD_START or runner.is_running(job_id):
            asyncio.get_running_loop().call_later(
                _HEAD_START_SECONDS, self._catch_up, name, runner.begin(name)
            )
        else:
            self._send(name)

    def _catch_up(self, name: str, job_loop: asyncio.Task[int | None]) -> None:
        """Tell Restate of a job loop that began without it, if that is still running or has left a timer."""
        if (
            not job_loop.done()
            or job_loop.cancelled()
            or job_loop.exception()
            or job_loop.result() is not None
        ):
            self._send(name)

    def _send(self, name: str) -> None:
        if not self._runner.has_job_loop(name):
            self._queued.add(ids.job_of(name))
        self._queue.put_nowait(name)

    async def _keep_sending(self) -> NoReturn:
        while True:
            name = await self._queue.get()
            self._queued.discard(ids.job_of(name))
            await self._try_to_send(name)

    async def _try_to_send(self, name: str, delay_ms: int = 0) -> None:
        try:
            await self._client.send_job_loop(self._service, name, delay_ms)
        except EngineError as error:
            log.debug("The job loop %s was not sent: %s", name, error)
            self.sweep_soon()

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
        ledger = self._runner.ledger
        found = await ledger.read(
            runnable, ledger.clock.now() + 2 * SWEEP_SECONDS * SECOND, list(self._runner.registry.agents)
        )
        now = ledger.clock.now()
        for job_id, due_at in found.due.items():
            if due_at <= now and not self._runner.has_room(job_id):
                self._wake(job_id)
        for name, _, runner_id in (holder.partition("@") for holder in found.job_loops):
            if runner_id == self._runner.id and not self._runner.has_job_loop(name):
                await self._try_to_send(name)
        for job_id, due_at in found.due.items():
            if due_at > now:
                await self._try_to_send(
                    job_loop_name(job_id, due_at), max(due_at - ledger.clock.now(), 0) // 1000
                )
