"""A limit on calls at once that no one job can use up for the others."""

import asyncio
import contextlib
from collections import Counter, deque
from collections.abc import AsyncIterator


class Slots:
    """A slot that comes free goes to the waiting job that has the fewest, and among those by turns."""

    def __init__(self, size: int) -> None:
        self._free, self._held = size, Counter[str]()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @contextlib.asynccontextmanager
    async def held_by(self, job_id: str) -> AsyncIterator[None]:
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(job_id, deque()).append(granted)
        self._grant()
        try:
            await granted
            yield
        finally:
            if not granted.cancel() and not granted.cancelled():
                self._free, self._held = self._free + 1, self._held - Counter([job_id])
                self._grant()

    def _grant(self) -> None:
        while self._free and self._waiting:
            job_id = min(self._waiting, key=self._held.__getitem__)
            granted = (queue := self._waiting.pop(job_id)).popleft()
            if queue:
                self._waiting[job_id] = queue
            if not granted.cancelled():
                self._free, self._held[job_id] = self._free - 1, self._held[job_id] + 1
                granted.set_result(None)
