"""Keep track of the time for which somebody has stopped code in a debugger, so that no timeout counts it."""

import contextlib
import threading
import time
from collections.abc import Iterator


class DebuggerStops:
    def __init__(self) -> None:
        self.terminal = threading.RLock()
        """Whoever holds this has the terminal, so cases that reach a breakpoint together take turns."""
        self._before, self._since = 0.0, 0.0

    def seconds(self) -> float:
        """Return for how long code has been stopped in all."""
        since = self._since
        return self._before + (time.monotonic() - since if since else 0)

    @property
    def is_stopped(self) -> bool:
        return bool(self._since)

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        with self.terminal:
            self._since = time.monotonic()
            try:
                yield
            finally:
                self._before, self._since = self.seconds(), 0


DEBUGGER = DebuggerStops()
