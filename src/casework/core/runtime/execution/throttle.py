"""Keep the requests of all runners within the limits of an outside service.

The requests of one process wait in line, and only the first of them asks the ledger for a turn. No turns are
therefore given out far ahead, and a pause that the service asks for takes effect at once.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from weakref import WeakValueDictionary

from casework.core.ledger.changes import throttles
from casework.core.ledger.ledger import Ledger
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.rates import leeway_of, spacing_of
from casework.core.runtime.execution.leased_writer import retry_while_storage_fails

_LOOK_AGAIN_SECONDS = 1
"""Nobody announces that the slot of a dead runner has expired."""
_lines: WeakValueDictionary[tuple[Ledger, str], asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Throttle:
    """The limits of one service. Use it on the ledger's event loop."""

    ledger: Ledger
    name: str
    rate: str | None = None
    concurrency: int | None = None

    @contextlib.asynccontextmanager
    async def turn(self, amount: int = 1) -> AsyncIterator[int | None]:
        """Wait until a request may be sent, and count it as under way for the length of the block.

        With a rate, this gives the time by which the request should have left.
        """
        if self.rate is None and self.concurrency is None:
            while (at := await self._free_at()) > self.ledger.clock.now():
                await self._sleep_until(at)
            yield None
            return
        slot_id = ids.new_id()
        with contextlib.ExitStack() as cleanup:
            async with _lines.setdefault((self.ledger, self.name), asyncio.Lock()):
                if self.concurrency is not None:
                    cleanup.callback(
                        lambda: self.ledger.write_patiently(throttles.free_slot, slot_id).cancel()
                    )
                    cleanup.callback(asyncio.create_task(self._keep_renewing(slot_id)).cancel)
                await self._sleep_until(at := await self._take_turn(slot_id, amount))
            yield None if self.rate is None else at + leeway_of(self.rate)

    def pause(self, seconds: float) -> asyncio.Future[None]:
        """Have every runner send nothing new for this long."""
        until = self.ledger.clock.now() + round(seconds * SECOND)
        return self.ledger.write_patiently(throttles.postpone, self.name, 0, until)

    def correct(self, amount: int) -> None:
        """Count more, or less, than an earlier turn did."""
        self.ledger.write_patiently(throttles.postpone, self.name, self._length_of(amount), 0).cancel()

    async def _take_turn(self, slot_id: str, amount: int) -> int:
        freed, wanted = asyncio.Event(), (self.name, self._length_of(amount), slot_id, self.concurrency)
        with self.ledger.listening(lambda it: freed.set() if throttles.SLOT_FREED in it.topics else None):
            while (at := await self.ledger.write_patiently(throttles.take_turn, *wanted)) is None:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(freed.wait(), _LOOK_AGAIN_SECONDS)
                freed.clear()
        return at

    async def _keep_renewing(self, slot_id: str) -> None:
        while True:
            await asyncio.sleep(throttles.SLOT_SECONDS / 3)
            self.ledger.write_patiently(throttles.renew_slot, slot_id).cancel()

    async def _free_at(self) -> int:
        return await retry_while_storage_fails(self.ledger.read, throttles.free_at, self.name)

    async def _sleep_until(self, at: int) -> None:
        if (seconds := (at - self.ledger.clock.now()) / SECOND) > 0:
            await self.ledger.clock.sleep(seconds)

    def _length_of(self, amount: int) -> int:
        return 0 if self.rate is None else round(amount * spacing_of(self.rate))
