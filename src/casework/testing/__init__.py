"""Running an agent in a test: scripted answers, no waiting for timers, and no server."""

from casework.testing._outcome import Outcome
from casework.testing._run import file, run

__all__ = ["Outcome", "file", "run"]
