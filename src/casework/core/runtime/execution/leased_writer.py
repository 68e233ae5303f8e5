"""How a pass reads the ledger, and writes to it under the lease of its case."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from casework.core.ledger.changes import steps
from casework.core.ledger.changes.claims import Claim
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import LogRow, StepRow
from casework.core.ledger.unit_of_work import LeaseLost
from casework.core.model.errors import StorageError
from casework.core.runtime.execution import timers

T = TypeVar("T")

STORAGE_PAUSE = 0.5
"""This many seconds pass between tries while the storage is in trouble."""


class LeasedWriter(ABC):
    """Waits out trouble with the storage, and gives up the case as soon as its lease is lost."""

    def __init__(self, ledger: Ledger, claim: Claim) -> None:
        self.ledger, self.claim = ledger, claim
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()

    @abstractmethod
    def abandon(self) -> None:
        """Stop all work, since the case is no longer ours."""

    def now(self) -> int:
        return self.ledger.clock.now()

    async def read(self, query: Callable[..., T], *args: Any) -> T:
        return await retry_while_storage_fails(self.ledger.read, query, *args)

    def submit(self, change: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """Queue a change under this pass's lease. Changes apply in the order of these calls."""
        return self.ledger.write_patiently(change, self.claim.lease, *args)

    async def committed(self, submitted: asyncio.Future[T]) -> T:
        try:
            return await submitted
        except (LeaseLost, StorageError):
            self.abandon()
            raise asyncio.CancelledError from None

    def write(self, change: Callable[..., T], *args: Any) -> Awaitable[T]:
        return self.committed(self.submit(change, *args))

    def write_line(self, step: StepRow, number: int, text: str) -> None:
        """Store a log line. Any thread may call this."""
        line = LogRow(step.id, step.attempts, number, self.now(), text)
        self._on_loop(lambda: self.submit(steps.log, line).cancel())

    def _on_loop(self, action: Callable[[], object]) -> None:
        if threading.get_ident() == self._thread:
            action()
        else:
            self._loop.call_soon_threadsafe(action)


async def retry_while_storage_fails(read: Callable[..., Awaitable[T]], *args: Any) -> T:
    """Repeat a read until the storage answers."""
    while True:
        try:
            return await read(*args)
        except StorageError:
            with timers.unrecorded():
                await asyncio.sleep(STORAGE_PAUSE)
