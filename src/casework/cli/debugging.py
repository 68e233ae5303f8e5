"""Make `breakpoint()` in an agent's code stop in a debugger that has the terminal to itself."""

import os
import sys
from collections.abc import Callable
from typing import Any

from casework.core.runtime.execution.debugger_stops import DEBUGGER

before_each_stop: list[Callable[[], None]] = []
"""Whatever draws on the terminal lists here how it is taken off."""


def handle_breakpoints() -> None:
    """Use our debugger, unless `PYTHONBREAKPOINT` names another one or none."""
    if not os.environ.get("PYTHONBREAKPOINT"):
        sys.breakpointhook = _stop_here


def _stop_here(*_: object, **__: object) -> None:
    import pdb

    class Debugger(pdb.Pdb):
        def interaction(self, *args: Any) -> None:
            with DEBUGGER.stopped():
                for take_off in tuple(before_each_stop):
                    take_off()
                super().interaction(*args)

    # Standard output is kept for the job's result.
    Debugger(stdout=sys.__stderr__, nosigint=True).set_trace(sys._getframe(1))
