"""Limits on failed attempts to sign in. They are counted in memory, by each process."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from casework.core.model import limits
from casework.core.model.errors import Throttled
from casework.core.model.text import count

_WINDOW = limits.FAILURE_MINUTES * 60


class Throttle:
    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._failures: dict[str, list[float]] = {}
        """The keys are in the order of their latest failure."""

    @contextmanager
    def attempt(self, address: str, account: str | None = None) -> Iterator[None]:
        """Count the block as a failure until it has ended well, so that a burst gains nothing."""
        allowed = {f"from {address}": limits.FAILURES_PER_ADDRESS}
        if account is not None:
            allowed[f"as {account}"] = limits.FAILURES_PER_ACCOUNT
        now = self._now()
        self._check(allowed, now)
        for key in allowed:
            self._failures[key] = [*self._failures.pop(key, ()), now][-allowed[key] :]
        yield
        for key in allowed:
            if now in self._failures.get(key, ()):
                self._failures[key].remove(now)

    def _check(self, allowed: Mapping[str, int], now: float) -> None:
        while self._failures:
            oldest = next(iter(self._failures))
            if max(self._failures[oldest], default=-math.inf) > now - _WINDOW:
                break
            del self._failures[oldest]
        for key, most in allowed.items():
            times = self._failures.get(key, [])
            if len(times) >= most and (seconds := math.ceil(times[0] + _WINDOW - now)) > 0:
                wait = count(math.ceil(seconds / 60), "minute")
                raise Throttled(
                    f"There were too many failed attempts to sign in. Try again in {wait}.", seconds
                )
