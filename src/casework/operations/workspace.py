"""What every operation works on, and who is acting."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from casework.ledger.books import Notice
from casework.ledger.ledger import Ledger
from casework.runtime.roster import Roster

OWNER = "owner"
"""The holder of the workspace's token."""


@dataclass
class Workspace:
    """One installation."""

    ledger: Ledger
    roster: Roster
    default_mission_id: str
    engine_ready: Callable[[], bool]

    def trouble(self) -> str | None:
        """Why jobs cannot run at the moment, if they cannot."""
        if self.ledger.trouble is not None:
            return str(self.ledger.trouble)
        return None if self.engine_ready() else "The engine is starting. Jobs go on in a moment."

    @contextlib.contextmanager
    def changes(self, job_id: str | None = None, *, status_only: bool = False) -> Iterator[asyncio.Event]:
        """An event that each commit sets which changes the job, or without a job, anything."""
        changed = asyncio.Event()

        def hear(notice: Notice) -> None:
            if job_id is None or job_id in (notice.moved if status_only else notice.changed):
                changed.set()

        with self.ledger.listening(hear):
            yield changed
