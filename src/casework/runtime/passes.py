"""A pass: one run of a job's or case's function, from the top to its end or its next wait."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, NoReturn, TypeVar

from casework.governance.facts import Surroundings
from casework.governance.gate import Gate, Rulebook
from casework.governance.masking import Mask
from casework.governance.vault import Vault
from casework.ledger.books import Stale
from casework.ledger.changes import attempts, endings, steps, warnings
from casework.ledger.changes.claims import Claim
from casework.ledger.ledger import Ledger
from casework.ledger.queries import conversations, replay, settings
from casework.ledger.rows import LogRow, StepRow
from casework.model import ids, limits
from casework.model.clock import SECOND
from casework.model.errors import AgentError, StorageError, TooLarge
from casework.model.failure import Failure
from casework.model.status import OPEN, Status
from casework.runtime import exact, failures, timers
from casework.runtime.blame import Blame
from casework.runtime.calls import Calls
from casework.runtime.definition import Definition
from casework.runtime.names import Key, Matcher, Name, Namer
from casework.runtime.preferences import PREFERENCES, Preferences
from casework.runtime.roster import Roster
from casework.runtime.settings import Settings
from casework.runtime.step import running
from casework.runtime.supervisor import Supervisor, Wait
from casework.runtime.values import Stored, is_sealed
from casework.runtime.watchdog import Watchdog

T = TypeVar("T")

STORAGE_PAUSE = 0.5
"""Seconds between tries while the storage is in trouble."""
_NO_SETTINGS = Settings(None, (), Vault(""))


class Pass:
    """Holds the case's recorded steps, and is the only way from its code to the ledger."""

    agent: Definition
    """From `load` on."""

    def __init__(
        self, ledger: Ledger, gate: Gate, vault: Vault, roster: Roster, claim: Claim, watchdog: Watchdog
    ) -> None:
        self.ledger, self.gate, self.roster, self.claim = ledger, gate, roster, claim
        self.settings = _NO_SETTINGS
        """As they were when the pass began."""
        self.supervisor = Supervisor()
        self.namer = Namer()
        self.steps: dict[str, StepRow] = {}
        """By key, the latest record of each step."""
        self.progressed = asyncio.Event()
        """Set once this pass has recorded more than the start of a step."""
        self.saw_results = False
        """The job's function has been given the result of a case."""
        self.spent = claim.cost
        """What the case has cost so far."""
        self.alarm: Callable[[], int | None] = lambda: None
        """When the case needs a pass at the latest, whatever it waits for."""
        self._around: tuple[Rulebook, Surroundings] | None = None
        self._exchanges: dict[str, str] | None = None
        self._matcher = Matcher(self.namer, self.steps)
        self.vault, self.blame, self.watchdog = vault, Blame(), watchdog
        self.calls = Calls(self, claim.lease.case_id)
        self.supervisor.on_park = lambda: self.calls.goes_on_anew(to_wait=True)
        self._warned: set[str] = set()
        self._next_timer: int | None = None
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._step_count = claim.step_count
        self._ending: Stored | BaseException | None = None
        self._leaving = self._lost = False

    # From the runner

    async def load(self) -> None:
        job, roster = self.claim.job, self.roster
        if (current := roster.agents.get(job.agent)) and current.version == job.version:
            self.agent = current
        else:
            self.agent = await _patiently(roster.recall, job.agent, job.version)
        if self.agent.settings is not None:
            rows = await self.read(settings.in_force, self.agent.slug, self.claim.job.mission_id)
            self.settings = Settings(self.agent.settings, rows, self.vault)
        if self.claim.lease.epoch > 1:
            step_rows, call_rows = await self.read(replay.records_of, self.claim.lease.case_id)
            self.steps.update((row.key, row) for row in step_rows)
            self.calls.load(call_rows)

    async def run(self, function: Callable[["Pass"], Awaitable[Stored]]) -> None:
        """Run `function`, and record its result, its failure or what it waits for."""
        waits = await self.supervisor.run(self.main(function), self._come_to_rest)
        has_open_steps = any(step.status in OPEN for step in self.steps.values())
        if self._lost:
            return
        if isinstance(result := self._ending, Stored):
            if result.warning:
                self.warn(result.warning)
            await self.write(
                endings.complete, result.json, result.exact, has_open_steps, self.claim.job.round
            )
        elif isinstance(error := self._ending, BaseException):
            failure = failures.describe(error, self.mask)
            failure.steps = self.blame.steps_behind(error)
            to_forget = self.blame.calls_behind(error) if self.calls.has_rows else None
            await self.write(endings.fail, failure, has_open_steps, to_forget)
        elif self._leaving:
            await self.write(endings.wait, False, self.now())
        else:
            times = self.alarm(), self._next_timer, *(wait.until for wait in waits)
            until = min((it for it in times if it is not None), default=None)
            await self.write(endings.wait, any(wait.for_person for wait in waits), until)

    def _come_to_rest(self) -> None:
        if self._ending is None and not self._lost:
            self._next_timer = self.calls.suspend()
        self.calls.close()

    def leave(self, *, at_once: bool) -> None:
        """Hand the case back for a later pass, now or after the steps in flight."""
        self._leaving = True
        if at_once:
            self.supervisor.interrupt()
        else:
            self.supervisor.close()

    def abandon(self) -> None:
        """Stop, since the case is no longer ours."""
        if not self._lost:
            self._lost = True
            self.supervisor.interrupt()

    async def main(self, function: Callable[["Pass"], Awaitable[Stored]]) -> None:
        if self.supervisor.closed:
            return
        task = asyncio.current_task()
        self.calls.watch_timers()
        try:
            self._end(await function(self))
        except BaseException as error:  # This includes `sys.exit()`, which must not end the runner.
            if isinstance(error, GeneratorExit) and asyncio.current_task(self._loop) is not task:
                raise  # The garbage collector is closing the coroutine.
            self._end(error)

    def fail(self, error: BaseException) -> None:
        """Fail the case, whatever its code does next."""
        self._end(error)

    def _end(self, ending: Stored | BaseException) -> None:
        if not self.supervisor.closed:
            self._ending = ending
            self.supervisor.close()

    # From the agent's calls

    @property
    def mask(self) -> Mask:
        """All that the agent's code gives the ledger goes through this."""
        return self.settings.mask

    def error_of(self, error: BaseException) -> str:
        return failures.describe(error, self.mask).to_json()

    def warn(self, text: str, kind: str | None = None) -> None:
        """Show a warning on the job's page. Any thread may call this."""
        if text not in self._warned:
            self._warned.add(text)
            self._on_loop(lambda: self.submit(warnings.add, self.mask.text(text), kind).cancel())

    def mask_secrets_in(self, step: StepRow, result: Any) -> None:
        """Keep the secrets that a step has returned out of everything that is recorded from now on."""
        if step.exact is not None and is_sealed(step.exact):
            exact.encode(result, secrets := list[str]())
            self.settings = self.settings.also_masking(secrets)

    def now(self) -> int:
        return self.ledger.clock.now()

    def fatal(self) -> AbstractContextManager[None]:
        """An `AgentError` in this block fails the case, even if the agent's code catches it."""
        return _Fatal(self._end)

    def name(self, kind: str, title: str, key: Key | None) -> Name:
        if (outer := running.get()) is not None:
            raise AgentError(
                f"{title!r} is called inside the step {outer.row.title!r}. Steps do not nest: "
                "call it from the case's or job's own function."
            )
        mask, task = self.mask, asyncio.current_task(self._loop)
        with self.fatal():
            name = self.namer.name(kind, mask.text(title), mask.value(key), task)
        self.blame.called(name.key, task)
        return name

    def name_within(self, key: str, suffix: str, title: str) -> Name:
        """For a step that follows from the one with `key`."""
        self.blame.called(key + suffix, asyncio.current_task(self._loop))
        return Name(key + suffix, self.mask.text(title), None)

    def surroundings(self, rulebook: Rulebook) -> Surroundings:
        """What rules can read of the case, its job and its mission."""
        if self._around is None or self._around[0] is not rulebook:
            claim, job, mission = self.claim, self.claim.job, rulebook.policy
            above = job.mission_id, mission.name, mission.metadata, job.title, job.agent, job.started_by
            own = claim.lease.case_id, claim.title, claim.lane, claim.metadata, claim.input
            self._around = rulebook, Surroundings(*above, *own)
        return self._around[1]

    def find(self, name: Name, digest: str, *, may_renew: bool = False) -> StepRow | None:
        with self.fatal():
            return self._matcher.find(name, digest, self.is_outdated if may_renew else None)

    def call(
        self, name: Name, step: StepRow | None, work: Callable[[], Awaitable[T]]
    ) -> Coroutine[Any, Any, T]:
        """Make a call whose outcome is that of one step, in the same order among others in every pass."""
        happened_at = None
        if step is not None and step.status != Status.CANCELLED:
            is_due = (
                step.wake_at is not None and step.wake_at <= self.now() and not step.key.startswith("step")
            )
            times = step.ended_at, step.wake_at if is_due else None
            happened_at = min((it for it in times if it is not None), default=None)
        return self.calls.run(name.key, work, happened_at)

    async def wait_on(self, step: StepRow, *, for_person: bool = False) -> StepRow:
        """Wait for a step to change or for its time to come, and return it as it is then.

        This returns only while other steps keep the pass going. Otherwise a later pass goes on from here.
        """
        seconds = None if step.wake_at is None else (step.wake_at - self.now()) / SECOND
        with timers.unrecorded():
            await self.supervisor.pause(Wait(for_person, step.wake_at), seconds)
        with self.supervisor.busy():
            stored: StepRow | None = await self.read(replay.step, step.id)
            self.steps[step.key] = step = stored or step
        return step

    def is_outdated(self, record: StepRow | replay.CaseOutcome) -> bool:
        """Whether the job's function made it from results that a retry has since replaced."""
        return self.saw_results and record.round < self.claim.job.round and record.status not in OPEN

    def new_step(self, name: Name, digest: str, **columns: Any) -> StepRow:
        if self._step_count >= limits.STEPS_PER_CASE:
            raise TooLarge(
                f"A case has at most {limits.STEPS_PER_CASE:,} steps. Spread them over more cases."
            )
        self._step_count += 1
        step_id = ids.step_id(self.claim.lease.case_id, self._step_count)
        return StepRow(
            step_id, name.key, digest, self.claim.job.round, name.title, started_at=self.now(), **columns
        )

    async def check_open(self) -> None:
        """Call before starting anything."""
        if self.supervisor.closed:
            await self.supervisor.park(Wait())

    def raise_failure(self, step: StepRow, live: BaseException | None = None) -> NoReturn:
        error = failures.rebuild(Failure.model_validate_json(step.error or ""), self.roster.modules, live)
        self.blame.note(step, error)
        raise error

    # To the ledger

    async def read(self, query: Callable[..., T], *args: Any) -> T:
        return await _patiently(self.ledger.read, query, *args)

    async def workspace_settings(self) -> Preferences:
        rows = await self.read(settings.in_force, PREFERENCES.owner, "")
        preferences: Preferences = Settings(PREFERENCES, rows, self.vault).filled
        return preferences

    async def rulebook(self, outdated: Rulebook | None = None) -> Rulebook:
        return await _patiently(self.gate.load, self.claim.job.mission_id, outdated)

    async def exchanges(self) -> dict[str, str]:
        """The messages of the model calls that earlier passes made, by step."""
        if self._exchanges is None:
            await self.check_open()
            with self.supervisor.busy():
                self._exchanges = await self.read(conversations.exchanges_of, self.claim.lease.case_id)
        return self._exchanges

    def submit(self, change: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """Queue a change under this pass's lease. Changes apply in the order of these calls."""
        return self.ledger.write_patiently(change, self.claim.lease, *args)

    async def committed(self, submitted: asyncio.Future[T]) -> T:
        try:
            return await submitted
        except (Stale, StorageError):
            self.abandon()
            raise asyncio.CancelledError from None

    def write(self, change: Callable[..., T], *args: Any) -> Awaitable[T]:
        return self.committed(self.submit(change, *args))

    async def time_out(
        self, expire: Callable[..., StepRow], step: StepRow, default: str | None, lack: str
    ) -> StepRow:
        """End a wait with its default or a `TimeoutError`, unless `expire` finds it over."""
        await self.check_open()
        if default is None:
            ended = step._replace(status=Status.FAILED, error=self.error_of(TimeoutError(f"{lack} in time.")))
        else:
            ended = step._replace(status=Status.COMPLETED, result=default)
        with self.supervisor.busy():
            self.steps[step.key] = step = await self.write(expire, ended._replace(ended_at=self.now()))
        return step

    async def save(self, step: StepRow, change: Callable[..., None] = steps.save) -> StepRow:
        self.steps[step.key] = step
        await self.write(change, step)
        if step.status != Status.ACTIVE:
            self.progressed.set()
        return step

    def refuse(self, step: StepRow, error: Exception) -> Awaitable[StepRow]:
        """Fail a step that cannot even begin."""
        failed = step._replace(
            status=Status.FAILED, error=self.error_of(error), ended_at=self.now(), wake_at=None
        )
        return self.save(failed, attempts.refuse)

    def write_line(self, step: StepRow, number: int, text: str) -> None:
        """Store a log line. Any thread may call this."""
        line = LogRow(step.id, step.attempts, number, self.now(), text)
        self._on_loop(lambda: self.submit(steps.log, line).cancel())

    def _on_loop(self, action: Callable[[], object]) -> None:
        if threading.get_ident() == self._thread:
            action()
        else:
            self._loop.call_soon_threadsafe(action)


class _Fatal(NamedTuple):
    """A class, since every step passes through two, and a generator costs more."""

    end: Callable[[BaseException], None]

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, AgentError):
            self.end(error)


async def _patiently(read: Callable[..., Awaitable[T]], *args: Any) -> T:
    while True:
        try:
            return await read(*args)
        except StorageError:
            with timers.unrecorded():
                await asyncio.sleep(STORAGE_PAUSE)
