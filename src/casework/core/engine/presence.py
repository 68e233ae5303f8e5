"""Find out which runners are at work, from PostgreSQL's list of its own sessions.

Restate replaces a runner that it cannot reach. This only keeps the new owner from cutting off one that is
still alive, and notices when a whole address has gone, since Restate would go on calling that for ever.
"""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

from casework.core.ledger.database import Database
from casework.core.ledger.runner_sessions import RunnerSession
from casework.core.model.errors import StorageError
from casework.core.runtime.peers import Peers

LOOK_SECONDS = 1
_MISSED_LOOKS = 4
"""A runner is gone once it was missing this often in a row, which gives it time to connect again."""


def new_runner_id(pool_id: str) -> str:
    return f"{pool_id}.{secrets.token_hex(4)}"


def pool_of(runner_id: str) -> str:
    return runner_id.partition(".")[0]


class Presence(Peers):
    """Keeps a session open under the runner's name, and looks at the others' sessions through it."""

    def __init__(self, database: Database, runner_id: str, on_gone: Callable[[], None]) -> None:
        self._runner_id, self._on_gone = runner_id, on_gone
        self._present: list[str] = []
        self._missed: dict[str, int] = {}
        """This counts the looks since each runner or pool that we were asked about was last there."""
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="casework-presence")
        self._session = RunnerSession(database, runner_id)

    @property
    def count(self) -> int:
        return max(len(self._present), 1)

    @property
    def is_oldest(self) -> bool:
        return self._present[:1] == [self._runner_id]

    def is_our_turn(self, turn: int) -> bool:
        return not self._present or self._present[turn % len(self._present)] == self._runner_id

    def has_gone(self, runner_id: str) -> bool:
        """Return whether a runner is gone. Given the id of a pool, return whether all of its runners are."""
        return self._missed.setdefault(runner_id, 0) >= _MISSED_LOOKS

    def is_in_another_pool(self, runner_id: str) -> bool:
        return runner_id in self._present and pool_of(runner_id) != pool_of(self._runner_id)

    async def look(self) -> None:
        try:
            present = await asyncio.get_running_loop().run_in_executor(self._thread, self._session.look)
        except StorageError:  # The others have lost the database too.
            self._missed = dict.fromkeys(self._missed, 0)
            return
        self._missed = dict.fromkeys(self._present, 0) | self._missed
        self._present, there = present, {*present, *map(pool_of, present)}
        self._missed = {it: 0 if it in there else looks + 1 for it, looks in self._missed.items()}
        if _MISSED_LOOKS in self._missed.values():
            self._on_gone()

    async def keep_looking(self) -> NoReturn:
        """Look every second, from the event loop, so that a runner whose loop is stuck falls silent."""
        try:
            while True:
                await asyncio.sleep(LOOK_SECONDS)
                await self.look()
        finally:
            self._thread.submit(self._session.close)
            self._thread.shutdown(wait=False)
