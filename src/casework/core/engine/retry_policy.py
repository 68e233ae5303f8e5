"""What our services have in place of Restate's default timeouts and retries."""

import dataclasses
from datetime import timedelta

import restate

AS_LONG_AS_IT_TAKES = timedelta(days=365)

SILENCE = AS_LONG_AS_IT_TAKES
"""After this a handler is asked to suspend, and hears of no cancellation until its step has ended."""

PERSISTENT = restate.InvocationRetryPolicy(
    initial_interval=timedelta(milliseconds=50),
    max_interval=timedelta(seconds=1),
    # If it does give up, the sweep sends a shift again. A paused one would block that.
    max_attempts=100_000,
    on_max_attempts="kill",
)

FOR_A_WHILE = dataclasses.replace(PERSISTENT, max_attempts=60)
"""For the shifts of one runner among others, which may never come back."""
