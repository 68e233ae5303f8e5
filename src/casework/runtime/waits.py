"""Steps that wait for a timer or for another agent's job."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from casework.ledger.changes import delegations
from casework.ledger.queries import replay
from casework.ledger.rows import NewJob, StepRow
from casework.model.clock import SECOND
from casework.model.costs import Bound
from casework.model.errors import AgentError
from casework.model.records import Source
from casework.model.status import Status
from casework.model.text import suggest
from casework.runtime import options, timers
from casework.runtime.crossing import Crossing
from casework.runtime.definition import DefinedAgent, slug_of
from casework.runtime.forms import check_input, form_for
from casework.runtime.names import Key, Name
from casework.runtime.options import Duration
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait
from casework.runtime.values import PLAIN

EFFECT = "delegate"


class WaitingStep(ABC):
    """One call that waits for something, such as a person, an event or a time.

    A subclass takes its options as keyword arguments. It records its step as open, calls `wait_for_change`
    until some change to the ledger has ended that step and woken the case, and then returns the result.
    """

    digest = ""
    """This stands for the call's arguments, so that one item's step is never taken for another's."""

    def __init__(self, run: Pass, name: Name) -> None:
        self.run, self.name = run, name

    @abstractmethod
    async def outcome(self, step: StepRow | None) -> Any:
        """Return what was waited for. `step` is the record that an earlier pass made, if there is one."""

    async def time_out(
        self, expire: Callable[..., StepRow], step: StepRow, default: str | None, lack: str
    ) -> StepRow:
        """End the wait with its default or with a `TimeoutError`, unless `expire` finds that it has ended."""
        run = self.run
        await run.check_open()
        if default is None:
            ended = step._replace(status=Status.FAILED, error=run.error_of(TimeoutError(f"{lack} in time.")))
        else:
            ended = step._replace(status=Status.COMPLETED, result=default)
        with run.supervisor.busy():
            run.steps[step.key] = step = await run.write(expire, ended._replace(ended_at=run.now()))
        return step

    def check_form(self, form: object) -> None:
        if not (isinstance(form, type) and issubclass(form, BaseModel)):
            raise AgentError(f"{self.name.title!r} needs a Pydantic model class as its form, not {form!r}.")

    def stored_default(self, form: Any, default: Any) -> str | None:
        """Check the value that stands in after a timeout, and return its JSON."""
        if default is None:
            return None
        return self.run.mask.json(form_for(form).accept(f"The default of {self.name.title!r}", default))


class WaitKind(NamedTuple):
    """The extension point for waits. With it listed, `case.wait(name, ...)` makes a `step`."""

    name: str
    """The keys of its steps begin with this, so it must not change while cases wait."""
    step: Callable[..., WaitingStep]


def begin_wait(
    run: Pass, kind: str, title: str, key: Key | None, given: Mapping[str, Any]
) -> Coroutine[Any, Any, Any]:
    """Name a wait, find its record, and return the coroutine that gives its outcome."""
    kinds = dict(run.ledger.extensions.all(WaitKind))
    if kind not in kinds:
        raise AgentError(f"There is no kind of wait called {kind!r}. {suggest(kind, kinds)}")
    wait = kinds[kind](run, run.name(kind, options.title(title), key), **given)
    step = run.find(wait.name, wait.digest)
    return run.call(wait.name, step, partial(wait.outcome, step))


async def wait_for_change(run: Pass, step: StepRow, *, for_person: bool = False) -> StepRow:
    """Wait for a step to change or for its time to come, and return it as it is then.

    This returns only while other steps keep the pass going. Otherwise a later pass goes on from here.
    """
    seconds = None if step.wake_at is None else (step.wake_at - run.now()) / SECOND
    with timers.unrecorded():
        await run.supervisor.pause(Wait(for_person, step.wake_at), seconds)
    with run.supervisor.busy():
        stored: StepRow | None = await run.read(replay.step, step.id)
        run.steps[step.key] = step = stored or step
    return step


class Sleep(WaitingStep):
    """One call of `case.sleep`."""

    def __init__(self, run: Pass, name: Name, *, seconds: Duration) -> None:
        super().__init__(run, name)
        self._duration = options.microseconds("seconds", seconds)

    async def outcome(self, step: StepRow | None) -> None:
        run, name = self.run, self.name
        if step is not None and step.status == Status.COMPLETED:
            return
        await run.check_open()
        step = step or run.new_step(
            name, "", status=Status.ACTIVE, attempts=1, wake_at=run.now() + self._duration
        )
        while run.now() < (step.wake_at or 0):
            if run.steps.get(name.key) is not step or step.status != Status.ACTIVE:
                with run.supervisor.busy():
                    step = await run.save(step._replace(status=Status.ACTIVE, ended_at=None))
            step = await wait_for_change(run, step)
        await run.check_open()
        with run.supervisor.busy():
            await run.save(step._replace(status=Status.COMPLETED, ended_at=run.now()))


async def delegate(
    run: Pass, name: Name, digest: str, step: StepRow | None, agent: DefinedAgent | str, input: Any
) -> Any:
    def crossing() -> Crossing:
        # No budget holds this step back: they hold back the steps of its job.
        arguments = {"agent": slug_of(agent), "input": input}
        return Crossing(run, arguments, digest, Bound(0))

    if step is None or (step.status in (Status.PENDING, Status.CANCELLED) and step.result is None):
        await run.check_open()
        run.calls.goes_on_anew()
        new = _job_for(run, name.title, agent, input)
        with run.supervisor.busy():
            step = step or run.new_step(name, digest, activity="delegation", effect=EFFECT)
            step = await crossing().begin(step, None, delegations.delegate, new)
    while step.status in (Status.ACTIVE, Status.AWAITING):
        step = await wait_for_change(run, step, for_person=step.status == Status.AWAITING)
    if step.status == Status.FAILED:
        run.raise_failure(step)
    if step.result is None:  # A person has approved the step meanwhile, so the next pass begins it.
        await run.supervisor.park(Wait())
    if step.status != Status.COMPLETED:
        step = await crossing().review(step)
    other = run.roster.agents.get(slug_of(agent))  # it may be gone by now
    with run.fatal():
        return (other.job.result if other else PLAIN).load(
            f"The result of {name.title!r}", step.result or "null", step.exact
        )


def _job_for(run: Pass, title: str, agent: DefinedAgent | str, input: Any) -> NewJob:
    other, subject = run.roster.find(agent), f"The input of {title!r}"
    other.check_can_start()
    launch = check_input(subject, run.mask.json(other.job.form.accept(subject, input)))
    return NewJob(other.slug, title, launch, Source().model_dump_json(), f"agent {run.agent.slug}")
