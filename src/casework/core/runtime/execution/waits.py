"""Define the extension point for waits, and the wait for a timer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from casework.core.ledger.queries import replay
from casework.core.ledger.rows import StepRow
from casework.core.model.clock import SECOND
from casework.core.model.errors import AgentError
from casework.core.model.status import Status
from casework.core.model.text import suggest
from casework.core.runtime.execution import timers
from casework.core.runtime.execution.names import Key, Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.values import options
from casework.core.runtime.values.forms import form_for
from casework.core.runtime.values.options import Duration


class WaitingStep(ABC):
    """One call that waits for something, such as a person, an event or a time.

    A subclass takes its options as keyword arguments. It records its step as open, calls `wait_for_change`
    until some change to the ledger has ended that step and woken the case, and then returns the result.
    """

    digest = ""
    """This stands for the call's arguments, so that one item's step is never taken for another's."""

    only_passes_time = False
    """If this is set, the code learns nothing from the wait, and so a replay needs no record of it."""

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
    if run.stand_in is not None:
        return run.call(wait.name, None, partial(run.stand_in.wait, wait))
    step = run.find(wait.name, wait.digest)
    return run.call(wait.name, step, partial(wait.outcome, step))


async def wait_for_change(run: Pass, step: StepRow, *, for_person: bool = False) -> StepRow:
    """Wait for a step to change or for its time to come, and return it as it is then.

    This returns only while other steps keep the pass going. Otherwise a later pass goes on from here.
    """
    seconds = None if step.wake_at is None else (step.wake_at - run.now()) / SECOND
    with timers.unrecorded():
        await run.supervisor.pause(WaitReason(for_person, step.wake_at), seconds)
    with run.supervisor.busy():
        stored: StepRow | None = await run.read(replay.step, step.id)
        run.steps[step.key] = step = stored or step
    return step


class Sleep(WaitingStep):
    """One call of `case.sleep`."""

    only_passes_time = True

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
