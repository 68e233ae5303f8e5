"""Notice when code blocks the event loop, name that code, and keep other steps from paying for the time."""

import asyncio
import contextlib
import logging
import sys
import threading
import time
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from casework.core.runtime.execution.debugger_stops import DEBUGGER

log = logging.getLogger(__name__)

BLOCKED_SECONDS = 2.0
"""Code that holds the event loop for this long is reported."""
_BEAT_SECONDS = 0.25
_EXTENSIONS = 3
"""A time limit is extended only this often, so a step that keeps blocking the loop itself still times out."""

Reporter = Callable[[dict[str, Any], str], None]
"""This is given the local variables of a frame that is on the blocked stack, and the place that blocks."""
reporters: dict[CodeType, Reporter] = {}


class Watchdog:
    """The event loop beats while there is work, and a thread looks at the loop's stack if a beat is late."""

    def __init__(self) -> None:
        self._users, self._lost, self._beat_due = 0, 0.0, 0.0
        self._beat: asyncio.TimerHandle | None = None
        self._is_watching = False
        self._lock = threading.Lock()

    @property
    def lost_seconds(self) -> float:
        """Return for how long the loop has been blocked in all."""
        late = time.monotonic() - self._beat_due if self._users else 0
        return self._lost + (late if late > _BEAT_SECONDS else 0)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        if not self._users:
            self._schedule_beat()
        with self._lock:
            self._users += 1
            if not self._is_watching:
                self._is_watching = True
                arguments = (threading.get_ident(),)
                threading.Thread(
                    target=self._watch, args=arguments, name="casework-watchdog", daemon=True
                ).start()
        try:
            yield
        finally:
            self._users -= 1
            if not self._users and self._beat is not None:
                self._beat.cancel()

    @contextlib.asynccontextmanager
    async def time_limit(
        self, seconds: float, excused: Callable[[], float] = float
    ) -> AsyncIterator[asyncio.Timeout]:
        """Do what `asyncio.timeout` does, but do not count the time in which the loop was blocked.

        `excused` gives the further seconds so far that do not count.
        """
        loop = asyncio.get_running_loop()

        timer: asyncio.TimerHandle
        granted = DEBUGGER.seconds()

        def check(lost_before: float, extensions_left: int) -> None:
            nonlocal timer, granted
            if (more := excused() + DEBUGGER.seconds() - granted) > 0:
                granted, timer = granted + more, loop.call_later(more, check, lost_before, extensions_left)
            elif extensions_left and (lost := self.lost_seconds - lost_before) > _BEAT_SECONDS:
                timer = loop.call_later(min(lost, seconds), check, lost_before + lost, extensions_left - 1)
            else:
                limit.reschedule(loop.time())

        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(seconds, check, self.lost_seconds, _EXTENSIONS)
            try:
                yield limit
            finally:
                timer.cancel()

    def _schedule_beat(self) -> None:
        self._lost, self._beat_due = self.lost_seconds, time.monotonic() + _BEAT_SECONDS
        self._beat = asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._schedule_beat)

    def _watch(self, loop_thread: int) -> None:
        reported = 0.0
        while True:
            time.sleep(_BEAT_SECONDS)
            with self._lock:
                if not self._users:
                    self._is_watching = False
                    return
            if reported != (due := self._beat_due) and time.monotonic() - due > BLOCKED_SECONDS:
                reported = due
                _report(None if DEBUGGER.is_stopped else sys._current_frames().get(loop_thread))


def _report(innermost: FrameType | None) -> None:
    if innermost is None:
        return
    place = f"{innermost.f_code.co_filename}, line {innermost.f_lineno}"
    for frame, _ in traceback.walk_stack(innermost):
        if reporter := reporters.get(frame.f_code):
            reporter(frame.f_locals, place)
            return
    log.warning("The event loop has been blocked for over %g s, at %s.", BLOCKED_SECONDS, place)
