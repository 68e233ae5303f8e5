"""Decide when a pass is over.

A wait raises nothing into the agent's code. It parks its task, and once nothing is in flight the supervisor
cancels what is left, unless the pass is kept to be resumed. No `except` clause can turn a wait into a result.
"""

import asyncio
import contextlib
import contextvars
import types
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

QUIET_TURNS = 16
"""A task whose step has just ended gets this many turns of the event loop to begin its next one."""

_REFUSALS = 100

_holds: contextvars.ContextVar[tuple[object, ...]] = contextvars.ContextVar("holds", default=())


class WaitReason(NamedTuple):
    for_person: bool = False
    until: int | None = None


class Supervisor:
    def __init__(self) -> None:
        self.closed = False
        """Once this is set, nothing new may start, and what the function does no longer counts."""
        self._loop = asyncio.get_running_loop()
        self._at_rest: asyncio.Future[None] = self._loop.create_future()
        self._busy: dict[object, asyncio.Task[Any] | None] = {}
        self._parked: dict[asyncio.Future[None], WaitReason] = {}
        self._wakeable: set[asyncio.Future[None]] = set()
        self._resumable: set[asyncio.Future[None]] = set()
        self.on_park: Callable[[], None] = lambda: None
        self._turns_left = 0
        self._refusals = 0
        self._main: asyncio.Task[None] | None = None

    def start(self, function: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Start `function` in a task of its own. It calls `close` if it ends."""

        async def main() -> None:
            await _run_until_dropped(function())

        self._main = self._loop.create_task(main(), context=contextvars.Context())

    async def come_to_rest(self) -> list[WaitReason]:
        """Wait until nothing is in flight, and return what the function waits for."""
        await self._at_rest
        return list(self._parked.values())

    @property
    def can_resume(self) -> bool:
        """Return whether the function is at waits that can return, and has not been disturbed there."""
        is_waiting = self._main is not None and not self._main.done() and bool(self._parked)
        can_return = self._wakeable | self._resumable
        return (
            is_waiting
            and not self._refusals
            and all(it in can_return and not it.done() for it in self._parked)
        )

    def resume(self) -> None:
        """Let a function that has come to rest look again at what it waits for."""
        self.closed, self._at_rest, self._turns_left = False, self._loop.create_future(), 0
        for future in self._parked:
            self._wake(future)

    def unwind(self) -> None:
        """Cancel the function's tasks, so that their `finally` blocks run."""
        self.interrupt()
        if self._main is not None:
            self._main.cancel()
        for future in self._parked:
            future.cancel()

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Keep the pass going. A wait inside the block lets it end all the same."""
        hold, outer = object(), _holds.get()
        self._busy[hold] = asyncio.current_task(self._loop)
        _holds.set((*outer, hold))
        try:
            yield
        finally:
            _holds.set(outer)
            self.let_go(hold)

    def keep_going(self, token: object) -> None:
        """Keep the pass going until `let_go` is called with the same token."""
        self._busy[token] = None

    def let_go(self, token: object) -> None:
        self._busy.pop(token, None)
        self._review()

    async def park(self, wait: WaitReason) -> NoReturn:
        """Wait until the pass ends. This never returns, since a later pass goes on from here."""
        await self._suspend(self._loop.create_future(), wait)
        raise AssertionError("Nothing wakes a parked task.")

    async def park_until_resumed(self, wait: WaitReason) -> None:
        """Wait as `park` does, but return if the pass is kept in memory and then resumed."""
        self._resumable.add(future := self._loop.create_future())
        try:
            await self._suspend(future, wait)
        finally:
            self._resumable.remove(future)

    async def pause(self, wait: WaitReason, seconds: float | None) -> None:
        """Wait as `park` does, but return after `seconds` or a `wake` if other steps keep the pass going."""
        self._wakeable.add(future := self._loop.create_future())
        timer = None if seconds is None else self._loop.call_later(seconds, self._wake, future)
        holds = {hold: self._busy[hold] for hold in _holds.get() if hold in self._busy}
        try:
            await self._suspend(future, wait)
            self._busy |= holds
        finally:
            self._wakeable.remove(future)
            if timer is not None:
                timer.cancel()

    def wake(self) -> None:
        """Let the paused tasks look whether what they wait for has happened."""
        for future in self._wakeable:
            self._wake(future)

    def _wake(self, future: asyncio.Future[None]) -> None:
        if not (self.closed or future.done()):
            future.set_result(None)
            self._review()

    async def _suspend(self, future: asyncio.Future[None], wait: WaitReason) -> None:
        if self.closed and self._refusals < _REFUSALS:
            # Let `finally` blocks unwind. Code that keeps catching this is never resumed, so it cannot spin.
            self._refusals += 1
            raise asyncio.CancelledError
        if self.closed and asyncio.current_task() is self._main:
            await _drop()
        if not self.closed:
            self.on_park()
        for hold in _holds.get():
            self._busy.pop(hold, None)
        self._parked[future] = wait
        self._review()
        try:
            await future
        finally:
            del self._parked[future]

    def close(self) -> None:
        """End the pass once the steps in flight have finished."""
        self.closed = True
        self._review()

    def interrupt(self) -> None:
        """End the pass, and the steps in flight with it."""
        for task in set(self._busy.values()):
            if task is not None:
                task.cancel()
        self.close()

    def _review(self) -> None:
        if self._busy or self._at_rest.done():
            return
        if self.closed:
            self._at_rest.set_result(None)
        elif self._parked:
            if not self._turns_left:
                self._loop.call_soon(self._count_turn)
            self._turns_left = QUIET_TURNS

    def _count_turn(self) -> None:
        if self._busy or not self._parked:
            self._turns_left = 0
        elif self._turns_left > 1:
            self._turns_left -= 1
            self._loop.call_soon(self._count_turn)
        else:
            self.close()


@types.coroutine
def _drop() -> Generator[Any, Any, None]:
    """Make `_run_until_dropped` return. The coroutine that awaits this is never resumed."""
    yield _drop


@types.coroutine
def _run_until_dropped(coroutine: Coroutine[Any, Any, None]) -> Generator[Any, Any, None]:
    """Await a coroutine, but let its task end without it once it awaits `_drop`.

    A coroutine that catches every cancellation would otherwise keep its task alive for ever.
    """
    with contextlib.suppress(StopIteration):
        awaited = coroutine.send(None)
        while awaited is not _drop:
            try:
                resume, value = coroutine.send, (yield awaited)
            except GeneratorExit:
                raise
            except BaseException as error:
                resume, value = coroutine.throw, error
            awaited = resume(value)
