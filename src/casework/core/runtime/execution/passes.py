"""A pass: one run of a job's or case's function, from the top to its end or its next wait."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, NoReturn, Protocol, TypeVar

from pydantic import BaseModel

from casework.core.ledger.changes import attempts, steps, warnings
from casework.core.ledger.changes.claims import Claim
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import conversations, replay, settings
from casework.core.ledger.rows import SettingRow, StepRow
from casework.core.model import ids, limits
from casework.core.model.errors import AgentError, TooLarge
from casework.core.model.failure import Failure
from casework.core.model.masking import Mask
from casework.core.model.status import OPEN, Status
from casework.core.model.vault import Vault
from casework.core.runtime.execution.attempt_state import current_attempt
from casework.core.runtime.execution.calls import Calls
from casework.core.runtime.execution.facts import RuleContext
from casework.core.runtime.execution.failure_tracker import FailureTracker
from casework.core.runtime.execution.gate import Gate, Rulebook
from casework.core.runtime.execution.leased_writer import LeasedWriter
from casework.core.runtime.execution.names import Key, Matcher, Name, Namer
from casework.core.runtime.execution.supervisor import Supervisor, WaitReason
from casework.core.runtime.execution.watchdog import Watchdog
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.values import exact, failures
from casework.core.runtime.values.codec import Stored, is_sealed
from casework.core.runtime.values.settings import Settings, workspace_form

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_NO_SETTINGS = Settings(None, (), Vault(""))


class StandIn(Protocol):
    """Gives a pass the outcomes of its calls, in place of the ledger and the world. A replay has one."""

    model: str | None
    """Every call of `case.llm` goes to this model, if it is set."""

    def step(self, executor: Any) -> Awaitable[Any]:
        """Return the result for a `StepExecutor`."""

    def wait(self, waiting_step: Any) -> Awaitable[Any]:
        """Return the outcome for a `WaitingStep`."""

    def delegation(self, name: Name, digest: str, arguments: dict[str, Any]) -> Awaitable[StepRow]:
        """Return the ended step of a delegation."""


class Pass(LeasedWriter):
    """Holds the case's recorded steps, and is the only way from its code to the ledger."""

    agent: AgentDefinition
    """`load_pass` sets this."""
    stand_in: StandIn | None = None

    def __init__(
        self,
        ledger: Ledger,
        gate: Gate,
        vault: Vault,
        registry: AgentRegistry,
        claim: Claim,
        watchdog: Watchdog,
    ) -> None:
        super().__init__(ledger, claim)
        self.gate, self.registry = gate, registry
        self.settings = _NO_SETTINGS
        """These are the agent's settings as they were when the pass began."""
        self.settings_rows: list[SettingRow] = []
        """The settings were made from these rows, and a kept pass goes on only while they stay the same."""
        self.supervisor = Supervisor()
        self.namer = Namer()
        self.steps: dict[str, StepRow] = {}
        """This has the latest record of each step, by its key."""
        self.progressed = asyncio.Event()
        """This is set once the pass has recorded more than the start of a step."""
        self.saw_results = False
        """This is set once the job's function has been given the result of a case."""
        self.spent = claim.cost
        """This says what the case has cost so far."""
        self.alarm: Callable[[], int | None] = lambda: None
        """This returns the time at which the case needs a pass at the latest, whatever it waits for."""
        self.replayed: dict[str, Any] | None = None
        """A pass that has this starts and records nothing, and only notes each step's executor here."""
        self.on_ending: Callable[[], None] = lambda: None
        """This is called just before the pass queues its last change."""
        self.if_it_goes_on: list[Callable[[], None]] = []
        """These are called once it is clear that an exception has not ended the case."""
        self.rule_context: tuple[Rulebook, RuleContext] | None = None
        self._exchanges: dict[str, str] | None = None
        self._matcher = Matcher(self.namer, self.steps)
        self.vault, self.failure_tracker, self.watchdog = vault, FailureTracker(), watchdog
        self.calls = Calls(self, claim.lease.case_id)
        self.supervisor.on_park = lambda: self.calls.goes_on_anew(to_wait=True)
        self._warned: set[str] = set()
        self._step_count = claim.step_count
        self.ending: Stored | BaseException | None = None
        self.is_leaving = self.is_lost = self.was_kept = False

    # From the runner

    def leave(self, *, at_once: bool) -> None:
        """Hand the case back for a later pass, now or after the steps in flight."""
        self.is_leaving = True
        if at_once:
            self.supervisor.interrupt()
        else:
            self.supervisor.close()

    def abandon(self) -> None:
        """Stop, since the case is no longer ours."""
        if not self.is_lost:
            self.is_lost = True
            self.supervisor.interrupt()

    @property
    def can_resume(self) -> bool:
        """Return whether this pass, which has come to rest, could go on under a later claim."""
        is_over = self.ending is not None or self.is_lost or self.is_leaving
        return not is_over and self.supervisor.can_resume and self.calls.is_at_one_call

    def take_claim(self, claim: Claim) -> None:
        """Work under the next claim of the case from now on."""
        self.claim, self.spent, self.rule_context, self.was_kept = claim, claim.cost, None, True
        self._step_count = max(self._step_count, claim.step_count)

    def unwind(self) -> None:
        """Cancel the code that still waits, since a later pass goes on in its place."""
        self.calls.close()
        self.supervisor.unwind()

    def end(self, ending: Stored | BaseException) -> None:
        """Give the case its result or its failure, whatever its code does next."""
        if not self.supervisor.closed:
            self.ending = ending
            self.supervisor.close()

    # From the agent's calls

    @property
    def mask(self) -> Mask:
        """Return the mask through which everything goes that the agent's code gives to the ledger."""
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

    def fatal(self) -> AbstractContextManager[None]:
        """Return a context in which an `AgentError` fails the case, even if the agent's code catches it."""
        return _Fatal(self.end)

    def goes_on(self) -> None:
        """Note that the code has made another call, or waits."""
        while self.if_it_goes_on:
            self.if_it_goes_on.pop()()

    def name(self, kind: str, title: str, key: Key | None) -> Name:
        if self.if_it_goes_on:
            self.goes_on()
        if (outer := current_attempt.get()) is not None:
            raise AgentError(
                f"{title!r} is called inside the step {outer.row.title!r}. Steps do not nest: "
                "call it from the case's or job's own function."
            )
        mask, task = self.mask, asyncio.current_task(self._loop)
        with self.fatal():
            name = self.namer.name(kind, mask.text(title), mask.value(key), task)
        self.failure_tracker.called(name.key, task)
        return name

    def name_within(self, key: str, suffix: str, title: str) -> Name:
        """Name a step that follows from the step with `key`, such as a tool call that a model asked for."""
        self.failure_tracker.called(key + suffix, asyncio.current_task(self._loop))
        return Name(key + suffix, self.mask.text(title), None)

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

    def is_outdated(self, record: StepRow | replay.CaseOutcome) -> bool:
        """Return whether the job's function made this record from results that a retry has since replaced."""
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
        if self.supervisor.closed or self.replayed is not None:
            await self.supervisor.park(WaitReason())

    def raise_failure(self, step: StepRow, live: BaseException | None = None) -> NoReturn:
        error = failures.rebuild(Failure.model_validate_json(step.error or ""), self.registry.modules, live)
        self.failure_tracker.note(step, error)
        raise error

    async def workspace_settings(self, section: type[M]) -> M:
        """Return one section of the workspace's own settings."""
        rows = await self.read(settings.in_force, "", "")
        values: M = Settings(workspace_form(section), rows, self.vault).filled
        return values

    async def exchanges(self) -> dict[str, str]:
        """Return the messages of the model calls that earlier passes made, by step."""
        if self._exchanges is None:
            await self.check_open()
            with self.supervisor.busy():
                self._exchanges = await self.read(conversations.exchanges_of, self.claim.lease.case_id)
        return self._exchanges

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


class _Fatal(NamedTuple):
    """The context manager of `Pass.fatal`.

    It is a class because every step enters it twice, and a generator costs more.
    """

    end: Callable[[BaseException], None]

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, AgentError):
            self.end(error)
