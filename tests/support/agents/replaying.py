"""Has Restate suspend our own services whenever it can, so that a replay follows each step."""

from datetime import timedelta

from casework.engine import patience

patience.SILENCE = timedelta(0)
