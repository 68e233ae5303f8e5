"""Record what the code of a case was told and what it cancelled, so that a later pass decides alike.

A call or timer that never overlaps with another one needs no record, since there is only one possible order.
"""

import asyncio
import contextlib
import contextvars
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from casework.core.ledger.changes import calls as changes
from casework.core.ledger.rows import CallRow, StepRow
from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import AgentError
from casework.core.model.status import OPEN, Status
from casework.core.runtime.execution import timers
from casework.core.runtime.execution.failure_tracker import FailureTracker
from casework.core.runtime.execution.sequencer import NEW, RECORDED, Sequencer, Turn
from casework.core.runtime.execution.supervisor import Supervisor
from casework.core.runtime.values.digests import digest

T = TypeVar("T")

_TIMER = "timer "
_SLEEP = "_set_result_unless_cancelled"
"""This is the callback of the timer that `asyncio.sleep` sets."""
SECONDS_TO_CANCEL = 10
"""A call that an earlier pass cancelled waits this long for the code to cancel it again."""


class Host(Protocol):
    """This is what `Calls` needs of its pass."""

    supervisor: Supervisor
    steps: dict[str, StepRow]
    failure_tracker: FailureTracker

    def now(self) -> int: ...

    def submit(self, change: Callable[..., T], *args: Any) -> asyncio.Future[T]: ...

    def leave(self, *, at_once: bool) -> None: ...

    def end(self, ending: BaseException) -> None: ...

    def warn(self, text: str, kind: str | None = None) -> None: ...


@dataclass(eq=False, slots=True)
class _Call:
    key: str
    row: CallRow | None
    turn: Turn = field(default_factory=Turn)
    overlaps: bool = False
    task: asyncio.Task[Any] | None = None


@dataclass(eq=False, slots=True, kw_only=True)
class _Timer(_Call):
    """The agent's code gets this in place of the event loop's handle."""

    due_at: int
    fire: timers.Callback
    on_cancel: Callable[["_Timer"], None]
    series: str
    is_sleep: bool = False
    handle: asyncio.TimerHandle | None = None
    is_cancelled: bool = False

    def cancel(self) -> None:
        self.is_cancelled = True
        if self.handle is not None:
            self.handle.cancel()
        self.on_cancel(self)

    def cancelled(self) -> bool:
        return self.is_cancelled

    def when(self) -> float:
        return self.handle.when() if self.handle else 0


_current: contextvars.ContextVar[_Call | None] = contextvars.ContextVar("current_call", default=None)


class Calls:
    """This tracks the calls and timers of one pass."""

    def __init__(self, host: Host, case_id: str) -> None:
        self._host, self._case_id = host, case_id
        self._loop = asyncio.get_running_loop()
        self._sequencer = Sequencer(host.supervisor, self._look_at_blocked)
        self.count = 0
        """The code has made this many calls."""
        self.sleeps_to_skip = 0
        """This many more calls of `asyncio.sleep` end as soon as the code has nothing else to do."""
        self._has_unrecorded_timer = False
        self._rows: dict[str, CallRow] = {}
        self._open: dict[str, _Call] = {}
        self._alone: _Call | None = None
        self._blocked: dict[_Call, asyncio.Future[None]] = {}
        self._patience: asyncio.TimerHandle | None = None
        self._last_position = self._positions_left = self._recorded_timers = 0
        self._last_call = ""
        self._last_outcome: str | None = None
        self._timer_numbers: Counter[str] = Counter()

    @property
    def has_rows(self) -> bool:
        return bool(self._rows)

    @property
    def is_at_one_call(self) -> bool:
        """Return whether the code waits for one call, and for no other call or timer beside it."""
        return len(self._open) == 1 and self._alone is not None and not self._has_unrecorded_timer

    @property
    def is_cancelled_in_doubt(self) -> bool:
        """Return whether the running call was cancelled in an earlier pass, halfway through a `once` step."""
        call = _current.get()
        return call is not None and call.row is not None and call.row.state == "in_doubt"

    def load(self, rows: Iterable[CallRow]) -> None:
        for row in rows:
            self._rows[row.key] = row
            self._last_position = max(self._last_position, row.position or 0)
            self._positions_left += row.position is not None
            self._recorded_timers += row.due_at is not None

    def watch_timers(self) -> None:
        """Record the timers of this task from now on, and those of the tasks that it starts."""
        timers.install(self._loop)
        timers.timer_factory.set(self._set_timer)

    async def run(self, key: str, work: Callable[[], Awaitable[T]], happened_at: int | None = None) -> T:
        """Make a call, and return its outcome when its turn has come.

        `happened_at` is when the outcome came about, if that was while the case had no pass.
        """
        if _current.get() is not None:  # The items of a `job.map` may come from steps.
            return await work()
        self.count += 1
        call = self._add(_Call(key, self._rows.get(key)))
        tokens = _current.set(call), timers.timer_factory.set(None)
        try:
            if call.overlaps:
                await self._wait_to_start(call, happened_at)
            try:
                value = await work()
            except Exception:
                await self._wait_for_turn(call)
                raise
            if call.overlaps:
                await self._wait_for_turn(call)
            self._last_call = self._last_outcome = key
            return value
        except asyncio.CancelledError as error:
            if not self._host.supervisor.closed:
                self._record_cancellation(call, error)
            raise
        finally:
            self._remove(call)
            with contextlib.suppress(ValueError):  # The garbage collector closes it in another context.
                _current.reset(tokens[0])
                timers.timer_factory.reset(tokens[1])

    def goes_on_anew(self, *, to_wait: bool = False) -> None:
        """Note that the running call has work to do or has to wait, whatever an earlier pass recorded."""
        if (
            (call := _current.get()) is None
            or call.turn.rank is None
            or (to_wait and self.is_cancelled_in_doubt)
        ):
            return
        self._sequencer.rank(call.turn, None)
        if call.row is not None and call.row.position is not None:
            # A retry has undone this outcome, so the cancellations that followed from it no longer hold.
            self._positions_left -= 1
            self._save(call, CallRow(self._case_id, call.key, "open"))
            for key in [row.key for row in self._rows.values() if row.cause == call.key]:
                self._save(
                    other := self._open.get(key) or _Call(key, None), CallRow(self._case_id, key, "open")
                )
                _resolve(self._blocked.get(other))

    def has_finished(self, step_key: str) -> None:
        """Note that a step's function has ended, so that no timer gets ahead of it during the commit."""
        if (call := _current.get()) is not None and call.key == step_key and call.overlaps:
            self._sequencer.rank(call.turn, (NEW, self._host.now()))

    def suspend(self) -> int | None:
        """Record the timers that are still running as the case begins to wait. Return the earliest time."""
        running = [it for it in self._open.values() if isinstance(it, _Timer) and it.overlaps]
        for timer in running:
            if timer.row is None and self._has_room_for_timer():
                self._save(timer, CallRow(self._case_id, timer.key, "open", None, timer.due_at))
        due = [it.due_at for it in running if it.row is not None and it.row.position is None]
        return None if self._sequencer.is_held_up else min(due, default=None)

    def close(self) -> None:
        """Cancel the tasks that wait here, since a later pass goes on in their place."""
        if self._patience is not None:
            self._patience.cancel()
        for call in list(self._open.values()):
            if call.task is not None and (call.row is not None or not isinstance(call, _Timer)):
                call.task.cancel()

    def _add(self, call: _Call) -> _Call:
        if self._alone is not None:
            self._mark_overlapping(self._alone)
        if self._open or call.row is not None:
            self._mark_overlapping(call)
        self._alone = None if call.overlaps else call
        self._open[call.key] = call
        return call

    def _mark_overlapping(self, call: _Call) -> None:
        call.overlaps = True
        if call.row is None and not isinstance(call, _Timer):  # Most timers are cancelled, and need no row.
            self._save(call, CallRow(self._case_id, call.key, "open"))

    def _remove(self, call: _Call) -> None:
        if self._open.get(call.key) is call:
            del self._open[call.key]
        if self._alone is call:
            self._alone = None
        if call.overlaps:
            self._sequencer.rank(call.turn, None)

    def _save(
        self, call: _Call, row: CallRow, change: Callable[..., None] = changes.save, *more: Any
    ) -> None:
        """Queue the row. Changes apply in order, so it is stored before anything that the code does next."""
        call.row = self._rows[row.key] = row
        self._host.submit(change, row, *more).cancel()

    async def _wait_to_start(self, call: _Call, happened_at: int | None) -> None:
        row, call.task = call.row, asyncio.current_task()
        if row is not None and (row.state == "cancelled" or self._did_not_happen(row)):
            self._blocked[call] = blocked = self._loop.create_future()
            self._sequencer.review()
            try:
                await blocked
            finally:
                del self._blocked[call]
        if call.row is not None and call.row.position is not None:
            # A call in doubt goes just ahead of the outcome after which it was cancelled.
            self._sequencer.rank(
                call.turn, (RECORDED, call.row.position - (call.row.state == "in_doubt") / 2)
            )
        else:
            self._sequencer.rank(call.turn, None if happened_at is None else (NEW, happened_at))
            if self._positions_left:
                await self._sequencer.catch_up()
        call.task = None

    async def _wait_for_turn(self, call: _Call) -> None:
        if call.overlaps:
            if self._host.supervisor.closed:
                raise asyncio.CancelledError
            turn, call.task = self._loop.create_future(), asyncio.current_task()
            self._make_ready(call, self._host.now(), lambda: _resolve(turn))
            await turn
        self._last_call = self._last_outcome = call.key

    def _make_ready(self, call: _Call, happened_at: int, resume: timers.Callback) -> None:
        def deliver() -> None:
            if call.row is not None and call.row.position is not None:
                self._positions_left -= 1
            elif call.row is not None or self._has_room_for_timer():
                self._last_position += 1
                due_at = call.due_at if isinstance(call, _Timer) else None
                self._save(call, CallRow(self._case_id, call.key, "delivered", self._last_position, due_at))
            resume()

        call.turn.deliver = deliver
        self._sequencer.rank(call.turn, call.turn.rank or (NEW, happened_at))

    def _steps_of(self, key: str) -> list[StepRow]:
        """Return the call's steps. The keys of a model's later calls and tools extend the first key."""
        return [
            it
            for name, it in self._host.steps.items()
            if name == key or name.startswith((f"{key}/", f"{key}."))
        ]

    def _did_not_happen(self, row: CallRow) -> bool:
        """Return whether a person has said that the `once` step which this call cut off had no effect."""
        return row.state == "in_doubt" and any(
            it.once and it.status == Status.PENDING and it.result is None for it in self._steps_of(row.key)
        )

    def _record_cancellation(self, call: _Call, error: asyncio.CancelledError) -> None:
        host, steps = self._host, self._steps_of(call.key)
        host.failure_tracker.note_cancellation(self._last_outcome, error)
        if call.row is not None and call.row.state in ("cancelled", "delivered"):
            return
        row = CallRow(self._case_id, call.key, "cancelled", cause=self._last_outcome)
        if any(map(_is_in_doubt, steps)):
            # The code must not go on to a fallback before a person has said whether the step happened.
            self._save(call, row._replace(state="in_doubt", position=self._last_position))
            host.leave(at_once=False)
            return
        self._save(call, row, changes.cancel, [it.id for it in steps if it.status in OPEN or it is steps[-1]])
        host.steps.update((it.key, it._replace(status=Status.CANCELLED)) for it in steps if it.status in OPEN)

    def _look_at_blocked(self) -> None:
        """Deal with the calls that an earlier pass cancelled, and that this one has not cancelled yet."""
        if self._skip_a_sleep() or not self._blocked:
            return
        unknown = [it for it in self._open.values() if isinstance(it, _Timer) and it.row is None]
        if unknown and any(it.row and (it.row.cause or "").startswith(_TIMER) for it in self._blocked):
            # A timer cancelled the call. That timer has another name now, since the code before it changed.
            self._timer_ran_out(min(unknown, key=lambda it: it.due_at))
        elif self._patience is None:
            with timers.unrecorded():
                self._patience = self._loop.call_later(SECONDS_TO_CANCEL, self._give_up)

    def _skip_a_sleep(self) -> bool:
        if not self.sleeps_to_skip:
            return False
        waiting = [it for it in self._open.values() if it not in self._blocked]
        running = [it for it in waiting if isinstance(it, _Timer)]
        if len(running) < len(waiting) or not any(it.is_sleep for it in running):
            return False
        self.sleeps_to_skip -= 1
        self._timer_ran_out(min(running, key=lambda it: it.due_at))
        return True

    def _give_up(self) -> None:
        self._patience = None
        if any(not isinstance(it, _Timer) and it not in self._blocked for it in self._open.values()):
            self._sequencer.review()
        elif self._blocked:
            self._host.failure_tracker.forget_on_retry(it.key for it in self._blocked)
            steps = self._steps_of(key := next(iter(self._blocked)).key)
            self._host.end(
                AgentError(
                    f"The code cancelled {steps[0].title if steps else key!r} in an earlier pass, and now "
                    "waits for it, so both branches could run. Restore the timeout or the race, or retry "
                    "to run it."
                )
            )

    def _set_timer(self, seconds: float, kind: str, fire: timers.Callback) -> _Timer | None:
        if self._host.supervisor.closed or not seconds <= limits.WAIT_DAYS * 86_400:
            self._has_unrecorded_timer = True
            return None
        # A timer is named by the call before it, and by how many of its kind were set since that call.
        series, now = digest(self._last_call, kind), self._host.now()
        self._timer_numbers[series] += 1
        row = self._rows.get(key := f"{_TIMER}{series} {self._timer_numbers[series]}")
        due_at = (row and row.due_at) or now + round(seconds * SECOND)
        timer = _Timer(key, row, due_at=due_at, fire=fire, on_cancel=self._cancel_timer, series=series)
        timer.task, timer.is_sleep = asyncio.current_task(), kind == _SLEEP
        if self.sleeps_to_skip:
            self._sequencer.review()
        self._add(timer)
        if row is not None and row.position is not None:
            timer.turn.rank = RECORDED, row.position
        if timer.turn.rank is not None or (timer.overlaps and due_at <= now):
            self._timer_ran_out(timer)
        else:
            timer.handle = self._loop.call_later((due_at - now) / SECOND, self._timer_ran_out, timer)
        return timer

    def _timer_ran_out(self, timer: _Timer) -> None:
        def fire() -> None:
            self._remove(timer)
            self._last_outcome = timer.key
            self._host.failure_tracker.note_timer(timer.key)
            timer.fire()

        if timer.handle is not None:
            timer.handle.cancel()
        if timer.overlaps and not self._host.supervisor.closed:
            self._make_ready(timer, timer.due_at, fire)
        else:
            fire()

    def _cancel_timer(self, timer: _Timer) -> None:
        if self._open.get(timer.key) is timer:
            self._remove(timer)
            # A library sets and cancels more timers in some passes than in others, so its number is reused.
            if timer.row is None and timer.key.endswith(f" {self._timer_numbers[timer.series]}"):
                self._timer_numbers[timer.series] -= 1

    def _has_room_for_timer(self) -> bool:
        self._recorded_timers += 1
        if self._recorded_timers > limits.TIMERS_PER_CASE:
            self._host.warn(
                f"A case records {limits.TIMERS_PER_CASE:,} asyncio timers, and later ones do not run while "
                "it waits. Use case.sleep, or move the loop into a step."
            )
        return self._recorded_timers <= limits.TIMERS_PER_CASE


def _is_in_doubt(step: StepRow) -> bool:
    is_cut_off = step.status in (Status.ACTIVE, Status.CANCELLED, Status.AWAITING) and step.result is None
    return step.once not in (None, "?") and step.attempts > 0 and is_cut_off


def _resolve(future: asyncio.Future[None] | None) -> None:
    if future is not None and not future.done():
        future.set_result(None)
