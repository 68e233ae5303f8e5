"""These timeouts and retry policies take the place of Restate's defaults in our services."""

from datetime import timedelta

import restate

AS_LONG_AS_IT_TAKES = timedelta(days=365)

SILENCE = AS_LONG_AS_IT_TAKES
"""After this much silence a handler is asked to suspend, and hears of no cancellation until its step has
ended.
"""

PERSISTENT = restate.InvocationRetryPolicy(
    initial_interval=timedelta(milliseconds=50),
    max_interval=timedelta(seconds=1),
    # If it does give up, the sweep sends a job loop again. A paused one would block that.
    max_attempts=100_000,
    on_max_attempts="kill",
)
