"""Has Restate suspend our own services whenever it can, so that a replay follows each step."""

from datetime import timedelta

from casework.core.engine import retry_policy

retry_policy.SILENCE = timedelta(0)
