"""Running an agent in a test: scripted answers, no waiting for timers, and no server."""

from casework.testing._run import Outcome, run

__all__ = ["Outcome", "run"]
