"""This package runs an agent in a test, with scripted answers and models, no waiting for timers, and no
server.

Start with `run` in `_run.py`.
"""

from casework.testing._outcome import Outcome
from casework.testing._people import Answer
from casework.testing._provider.script import Fault, Reply
from casework.testing._provider.server import ScriptedProvider
from casework.testing._run import file, run

__all__ = ["Answer", "Fault", "Outcome", "Reply", "ScriptedProvider", "file", "run"]
