"""Define the runner and its job loops. A job loop owns one slice of a job, and runs its passes."""

import asyncio
import contextlib
import contextvars
import logging
import math
from functools import partial

from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.changes.claims import Claim, ClaimRequest, ClaimResult, claim
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import Lease, Owner
from casework.core.model.clock import SECOND
from casework.core.model.vault import Vault
from casework.core.runtime.blocking import report_blocking_code
from casework.core.runtime.execute import execute_pass
from casework.core.runtime.execution.gate import Gate
from casework.core.runtime.execution.kept_passes import KeptPasses
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.watchdog import Watchdog
from casework.core.runtime.peers import Peers
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.step_logging import capture_step_logs

log = logging.getLogger(__name__)

PASSES_PER_LOOP = 500
"""This says how many passes one job loop runs at once. A job that can run more gets more slices."""
_SECONDS_TO_HAND_BACK = 0.005
"""A drain allows this long for each job to record that its steps were cut off."""
_LONGEST_SLEEP_SECONDS = 60
"""A job loop that waits for a timer looks at the clock this often, since the clock may be set."""


class Runner:
    """Runs the job loops of one process. A loop is known by the name of its slice, which is `JOB_ID:NUMBER`.

    A loop stays for a timer within `linger` seconds, and leaves later ones to its caller.
    """

    def __init__(
        self, ledger: Ledger, registry: AgentRegistry, vault: Vault, linger: float = 1.0, id: str = ""
    ) -> None:
        self.vault, self.id, self.peers = vault, id, Peers()
        self.is_current = asyncio.Event()
        """This is clear while the registry of agents is being replaced."""
        self.is_current.set()
        self.ledger, self.registry, self.gate, self.linger = ledger, registry, Gate(ledger), linger
        self.quarantine_lock = asyncio.Lock()
        self.watchdog, self.kept_passes = Watchdog(), KeptPasses()
        report_blocking_code()
        capture_step_logs()
        self.draining = False
        self._job_loops: dict[str, dict[int, JobLoop]] = {}

    async def work(self, name: str) -> int | None:
        """Run the job loop of a slice, and return the time of the job's next timer.

        The job loop goes on if the caller is cancelled, and a second call joins it.
        """
        return await asyncio.shield(self.begin(name))

    def begin(self, name: str) -> asyncio.Task[int | None]:
        owner = self._owner_of(name)
        job_loops = self._job_loops.setdefault(owner.job_id, {})
        if owner.slice not in job_loops:
            job_loops[owner.slice] = JobLoop(self, owner)
        return job_loops[owner.slice].task

    @property
    def job_count(self) -> int:
        return len(self._job_loops)

    def has_job_loop(self, name: str) -> bool:
        owner = self._owner_of(name)
        return owner.slice in self._job_loops.get(owner.job_id, ())

    def is_running(self, job_id: str) -> bool:
        return job_id in self._job_loops

    def has_room(self, job_id: str) -> bool:
        """Return whether the job has a loop here that could run more passes."""
        return any(len(it.passes) < PASSES_PER_LOOP for it in self._job_loops.get(job_id, {}).values())

    def hear(self, changes: ChangeSet) -> None:
        """Nudge the job loops that a commit concerns."""
        for job_id in changes.woken | changes.interrupted:
            self.nudge(job_id)
        for job_id in changes.owner_changed:
            for job_loop in self._job_loops.get(job_id, {}).values():
                if job_loop.is_standing_by:
                    job_loop.nudged.set()

    def nudge(self, job_id: str) -> None:
        """Have the job's loops look at the ledger.

        A job loop does not poll. Without a nudge, it looks only when a pass ends or a timer runs out.
        """
        for job_loop in self._job_loops.get(job_id, {}).values():
            job_loop.nudged.set()

    def nudge_all(self, *, only_standing_by: bool = False) -> None:
        for job_loop in self._all_job_loops():
            if job_loop.is_standing_by or not only_standing_by:
                job_loop.nudged.set()

    async def drain(self, grace: float) -> None:
        """Hand every case back: after its steps in flight, or cutting them off after `grace` seconds."""
        self.draining = True
        for at_once, seconds in ((False, grace), (True, 2.0 + _SECONDS_TO_HAND_BACK * self.job_count)):
            job_loops = self._all_job_loops()
            for job_loop in job_loops:
                job_loop.nudged.set()
                for run in job_loop.passes.values():
                    run.leave(at_once=at_once)
            if job_loops:
                await asyncio.wait([job_loop.task for job_loop in job_loops], timeout=seconds)
        self.kept_passes.clear()

    def forget(self, owner: Owner) -> None:
        job_loops = self._job_loops[owner.job_id]
        del job_loops[owner.slice]
        if not job_loops:
            del self._job_loops[owner.job_id]

    def _all_job_loops(self) -> list["JobLoop"]:
        return [job_loop for of_job in self._job_loops.values() for job_loop in of_job.values()]

    def _owner_of(self, name: str) -> Owner:
        job_id, _, number = name.partition(":")
        # Restate may still have names from ledger format 0008, which end in a time or a ULID.
        return Owner(job_id, int(number) if len(number) < 10 else 0, self.id)


class JobLoop:
    def __init__(self, runner: Runner, owner: Owner) -> None:
        self._runner, self._owner = runner, owner
        self._tasks: set[asyncio.Task[None]] = set()
        self._last, self._is_claiming = ClaimResult(), False
        self._ending: set[Lease] = set()
        """These passes have queued their last change, so the next claim can fill their places."""
        self.passes: dict[Lease, Pass] = {}
        self.nudged = asyncio.Event()
        self.task = asyncio.create_task(self._work(), context=contextvars.Context())

    @property
    def is_standing_by(self) -> bool:
        """Return whether Restate has given us a slice that another runner of our pool still owns.

        That happens when Restate has lost its connection to the owner. The owner may well be alive and inside
        a step, so we take over only once it is gone or has given the slice up.
        """
        other, runner = self._last.other_owner, self._runner
        return other is not None and not runner.draining and not runner.peers.is_in_another_pool(other)

    async def _work(self) -> int | None:
        with self._runner.watchdog.watching():
            return await self._run_passes()

    async def _run_passes(self) -> int | None:
        runner = self._runner
        try:
            while True:
                self.nudged.clear()
                await self._take_work()
                if self._last.replaced:
                    log.warning("Job %s has moved to another runner.", self._owner.job_id)
                    return None
                if self._replaceable_owner() is not None:
                    continue
                next_due = self._last.next_due
                if not (self._last.is_owner or self.passes or self.is_standing_by or self.nudged.is_set()):
                    return next_due
                seconds = math.inf if next_due is None else (next_due - runner.ledger.clock.now()) / SECOND
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(
                        None if next_due is None else min(seconds, _LONGEST_SLEEP_SECONDS)
                    ):
                        await self.nudged.wait()
        finally:
            for run in self.passes.values():
                run.abandon()
            runner.forget(self._owner)

    def _replaceable_owner(self) -> str | None:
        other = self._last.other_owner
        return other if other is not None and self._runner.peers.has_gone(other) else None

    async def _take_work(self) -> None:
        await self._runner.is_current.wait()
        runner, registry = self._runner, self._runner.registry
        request = ClaimRequest(
            running=set(self.passes),
            room=PASSES_PER_LOOP - len(self.passes) + len(self._ending),
            agents=None if runner.draining else registry.agents,
            is_owner=self._last.is_owner,
            replaces=self._replaceable_owner(),
            runner_count=runner.peers.count,
            linger=round(runner.linger * SECOND),
        )
        self._is_claiming = True
        result = self._last = await runner.ledger.write_patiently(claim, self._owner, request)
        self._is_claiming = False
        for lease in (result.lost & self.passes.keys()) - self._ending:
            self.passes[lease].abandon()
        for lease in result.woken & self.passes.keys():
            self.passes[lease].supervisor.wake()
        for run in self.passes.values() if result.paused else ():
            run.leave(at_once=False)
        for claimed in result.claims:
            self._begin(claimed, registry)

    def _begin(self, claimed: Claim, registry: AgentRegistry) -> None:
        runner = self._runner
        run = self.passes[claimed.lease] = runner.kept_passes.take(claimed, registry) or Pass(
            runner.ledger, runner.gate, runner.vault, registry, claimed, runner.watchdog
        )
        run.on_ending = partial(self._note_ending, claimed.lease)
        if runner.draining:
            run.leave(at_once=True)
        task = asyncio.create_task(self._run_to_end(run))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _note_ending(self, lease: Lease) -> None:
        """Claim again in the same commit in which a pass ends."""
        self._ending.add(lease)
        self.nudged.set()

    async def _run_to_end(self, run: Pass) -> None:
        lease = run.claim.lease
        try:
            await execute_pass(run, self._runner.quarantine_lock, self._runner.kept_passes)
        except Exception:
            # The case is still held, so the next claim counts a crash, and those are limited.
            log.exception("The pass of case %s broke off.", lease.case_id, extra={"case_id": lease.case_id})
            self.nudged.set()
        finally:
            if not (lease in self._ending and self._is_claiming):
                self.nudged.set()
            self._ending.discard(lease)
            del self.passes[lease]
