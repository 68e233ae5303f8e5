"""Define the runner and its job loops. A job loop runs the passes of one job for as long as any are due."""

import asyncio
import contextlib
import contextvars
import logging
import math
from collections.abc import Mapping

from casework.core.ledger.changes.claims import Claim, claim
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import Lease
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.vault import Vault
from casework.core.runtime.blocking import report_blocking_code
from casework.core.runtime.execute import execute_pass
from casework.core.runtime.execution.gate import Gate
from casework.core.runtime.execution.kept_passes import KeptPasses
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.watchdog import Watchdog
from casework.core.runtime.project.registry import AgentRegistry

log = logging.getLogger(__name__)

PASSES_PER_LOOP = 500
"""This says how many passes one job loop runs at once. A job that can run more gets more job loops."""

_SECONDS_TO_HAND_BACK = 0.005
"""A drain allows this long for each job to record that its steps were cut off."""
_LONGEST_SLEEP_SECONDS = 60
"""A job loop that waits for a timer looks at the clock this often, since the clock may be set."""


def job_loop_name(job_id: str, due_at: int | None = None) -> str:
    """Return a new name for a job loop.

    With `due_at`, return the one name of the loop that this timer starts.
    """
    return f"{job_id}:{ids.new_id() if due_at is None else due_at}"


class Runner:
    """Runs the job loops of one process.

    A loop stays for a timer within `linger` seconds, and leaves later ones to its caller.
    """

    def __init__(
        self, ledger: Ledger, registry: AgentRegistry, vault: Vault, linger: float = 1.0, id: str = ""
    ) -> None:
        self.vault, self.id = vault, id
        self.suffix = id and f"@{id}"
        """The cases that a job loop holds have this after the loop's name."""
        self.peers: Mapping[str, int] = {}
        """This says how many runners have each agent."""
        self.is_current = asyncio.Event()
        """This is clear while the registry of agents is being replaced."""
        self.is_current.set()
        self.ledger, self.registry, self.gate, self.linger = ledger, registry, Gate(ledger), linger
        self.quarantine_lock = asyncio.Lock()
        self.watchdog, self.kept_passes = Watchdog(), KeptPasses()
        report_blocking_code()
        self.draining = False
        self._job_loops: dict[str, dict[str, JobLoop]] = {}

    async def work(self, name: str) -> int | None:
        """Run the job loop `name`, which starts with its job's id, and give the job's next timer.

        The job loop goes on if the caller is cancelled, and a second call joins it.
        """
        return await asyncio.shield(self.begin(name))

    def begin(self, name: str) -> asyncio.Task[int | None]:
        job_loops = self._job_loops.setdefault(ids.job_of(name), {})
        if name not in job_loops:
            job_loops[name] = JobLoop(self, name)
        return job_loops[name].task

    @property
    def job_count(self) -> int:
        return len(self._job_loops)

    def has_job_loop(self, name: str) -> bool:
        return name in self._job_loops.get(ids.job_of(name), ())

    def is_running(self, job_id: str) -> bool:
        return job_id in self._job_loops

    def has_room(self, job_id: str) -> bool:
        """Return whether the job has a loop here that could run more passes."""
        return any(len(it.passes) < PASSES_PER_LOOP for it in self._job_loops.get(job_id, {}).values())

    def nudge(self, job_id: str) -> bool:
        """Have the job's loops look at the ledger, and return whether one of them has room for more passes.

        A job loop does not poll. Without a nudge, it looks only when a pass ends or a timer runs out.
        """
        for job_loop in self._job_loops.get(job_id, {}).values():
            job_loop.nudged.set()
        return self.has_room(job_id)

    def nudge_all(self) -> None:
        for job_id in self._job_loops:
            self.nudge(job_id)

    async def drain(self, grace: float) -> None:
        """Hand every case back: after its steps in flight, or cutting them off after `grace` seconds."""
        self.draining = True
        for at_once, seconds in ((False, grace), (True, 2.0 + _SECONDS_TO_HAND_BACK * self.job_count)):
            job_loops = [job_loop for of_job in self._job_loops.values() for job_loop in of_job.values()]
            for job_loop in job_loops:
                job_loop.nudged.set()
                for run in job_loop.passes.values():
                    run.leave(at_once=at_once)
            if job_loops:
                await asyncio.wait([job_loop.task for job_loop in job_loops], timeout=seconds)
        self.kept_passes.clear()

    def forget(self, name: str) -> None:
        job_loops = self._job_loops[ids.job_of(name)]
        del job_loops[name]
        if not job_loops:
            del self._job_loops[ids.job_of(name)]


class JobLoop:
    def __init__(self, runner: Runner, name: str) -> None:
        self._runner, self._name = runner, name
        self._tasks: set[asyncio.Task[None]] = set()
        self.passes: dict[Lease, Pass] = {}
        self.nudged = asyncio.Event()
        self.task = asyncio.create_task(self._work(), context=contextvars.Context())

    async def _work(self) -> int | None:
        with self._runner.watchdog.watching():
            return await self._run_passes()

    async def _run_passes(self) -> int | None:
        runner = self._runner
        try:
            while True:
                self.nudged.clear()
                next_due = await self._take_work()
                seconds = math.inf if next_due is None else (next_due - runner.ledger.clock.now()) / SECOND
                if seconds > runner.linger and not (self.passes or self.nudged.is_set()):
                    return next_due
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(
                        None if next_due is None else min(seconds, _LONGEST_SLEEP_SECONDS)
                    ):
                        await self.nudged.wait()
        finally:
            for run in self.passes.values():
                run.abandon()
            runner.forget(self._name)

    async def _take_work(self) -> int | None:
        await self._runner.is_current.wait()
        runner, registry = self._runner, self._runner.registry
        room, agents = PASSES_PER_LOOP - len(self.passes), None if runner.draining else registry.agents
        claimed_now = await runner.ledger.write_patiently(
            claim,
            ids.job_of(self._name),
            self._name + runner.suffix,
            set(self.passes),
            room,
            agents,
            runner.peers,
        )
        for lease in claimed_now.lost & self.passes.keys():
            self.passes[lease].abandon()
        for lease in claimed_now.woken & self.passes.keys():
            self.passes[lease].supervisor.wake()
        if claimed_now.replaced:
            raise RuntimeError(f"Another runner has taken over the job loop {self._name}.")
        for run in self.passes.values() if claimed_now.paused else ():
            run.leave(at_once=False)
        for claimed in claimed_now.claims:
            self._begin(claimed, registry)
        return claimed_now.next_due

    def _begin(self, claimed: Claim, registry: AgentRegistry) -> None:
        runner = self._runner
        run = self.passes[claimed.lease] = runner.kept_passes.take(claimed, registry) or Pass(
            runner.ledger, runner.gate, runner.vault, registry, claimed, runner.watchdog
        )
        if runner.draining:
            run.leave(at_once=True)
        task = asyncio.create_task(self._run_to_end(run))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run_to_end(self, run: Pass) -> None:
        try:
            await execute_pass(run, self._runner.quarantine_lock, self._runner.kept_passes)
        except Exception:
            # The case is still held, so the next claim counts a crash, and those are limited.
            case_id = run.claim.lease.case_id
            log.exception("The pass of case %s broke off.", case_id, extra={"case_id": case_id})
        finally:
            del self.passes[run.claim.lease]
            self.nudged.set()
