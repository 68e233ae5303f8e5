"""Work through the queue of the search index, with the time that running jobs can spare."""

import asyncio
import time

from casework.core.ledger.ledger import Ledger
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.search import store

_SHARE_WHILE_BUSY = 0.05
"""While commits keep queueing cases, indexing takes at most this share of the time."""
_LONGEST_PAUSE = 5


async def index_batch(ledger: Ledger) -> bool:
    """Index the oldest cases of the queue, and return whether there were any."""
    if (batch := await ledger.read(store.next_batch)) is not None:
        await ledger.write(store.save, batch)
    return batch is not None


async def catch_up(ledger: Ledger, seconds: float) -> bool:
    """Index what is queued for about this long at most, and return whether nothing is left."""
    deadline = time.monotonic() + seconds
    while await ledger.read(store.newest_queued) is not None:
        if time.monotonic() > deadline:
            return False
        await index_batch(ledger)
    return True


class IndexCases(PeriodicTask):
    every_seconds = 3

    async def run(self, workspace: Workspace) -> None:
        ledger, seen = workspace.ledger, None
        while (newest := await ledger.read(store.newest_queued)) is not None:
            began = time.monotonic()
            await index_batch(ledger)
            if newest != seen:
                await asyncio.sleep(min((time.monotonic() - began) / _SHARE_WHILE_BUSY, _LONGEST_PAUSE))
            seen = newest
