"""Open the ledger, and run reads and changes on it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from sqlalchemy import Connection

from casework.core.extensions import Extensions
from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.change_sets import ChangeRelay, ChangeSet
from casework.core.ledger.database import ConnectionLost, Database, open_database
from casework.core.ledger.migrate import migrate
from casework.core.ledger.queries.common import needs_no_snapshot
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.ledger.writer import Writer
from casework.core.model.clock import Clock
from casework.core.model.errors import StorageError

T = TypeVar("T")
Args = TypeVarTuple("Args")


class Ledger:
    """The ledger of one process. It runs queries on a pool of threads, and changes on the one writer."""

    def __init__(
        self,
        database: Database,
        blobs: BlobStore,
        extensions: Extensions,
        clock: Clock,
        *,
        shared: bool = False,
    ) -> None:
        self.blobs, self.extensions, self.clock = blobs, extensions, clock
        self.database = database
        self._listeners: list[Callable[[ChangeSet], None]] = []
        # Not the loop's default pool, which agents' code can fill.
        self._readers = ThreadPoolExecutor(4, thread_name_prefix="casework-read")
        self.loop = asyncio.get_running_loop()
        soon = self.loop.call_soon_threadsafe
        self._relay = ChangeRelay(database, lambda changes: soon(self._announce, changes)) if shared else None
        self._writer = Writer(database, clock, extensions, self._announce, self._relay)

    @property
    def trouble(self) -> StorageError | None:
        """Return why the last commit failed, if it did."""
        return self._writer.trouble

    def read(self, query: Callable[[Connection, *Args], T], *args: *Args) -> asyncio.Future[T]:
        """Run a query off the event loop."""
        return asyncio.get_running_loop().run_in_executor(self._readers, lambda: self.read_now(query, *args))

    def read_now(self, query: Callable[[Connection, *Args], T], *args: *Args) -> T:
        """Run a query on this thread."""
        try:
            return self._read_once(query, args)
        except ConnectionLost:
            return self._read_once(query, args)

    def write(self, change: Callable[[UnitOfWork, *Args], T], *args: *Args) -> asyncio.Future[T]:
        """Apply a change. The future resolves after its commit, or with a `StorageError`."""
        return self._writer.submit(change, args, patient=False)

    def write_patiently(self, change: Callable[[UnitOfWork, *Args], T], *args: *Args) -> asyncio.Future[T]:
        """Apply a change as `write` does, but wait out a full disk or a lost database.

        Use this for work that is already done.
        """
        return self._writer.submit(change, args, patient=True)

    @contextmanager
    def listening(self, listener: Callable[[ChangeSet], None]) -> Iterator[None]:
        """Call `listener` on the event loop after each commit by this process, or by any if it is shared."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def close(self) -> None:
        await self._writer.close()
        if self._relay is not None:
            await asyncio.to_thread(self._relay.close)
        await asyncio.to_thread(self._readers.shutdown)
        self.database.engine.dispose()

    def _read_once(self, query: Callable[..., T], args: tuple[Any, ...]) -> T:
        with self.database.connect() as db:
            if not needs_no_snapshot(query):
                self.database.begin_read(db)
            return query(db, *args)

    def _announce(self, changes: ChangeSet) -> None:
        if changes.foreign:
            self._writer.forget(changes.changed | changes.owner_changed)
        for listener in tuple(self._listeners):
            listener(changes)


@asynccontextmanager
async def open_ledger(
    url: str,
    blobs: BlobStore | Path,
    extensions: Extensions,
    clock: Clock | None = None,
    *,
    shared: bool = False,
) -> AsyncIterator[Ledger]:
    """Open the ledger at `url`, making or upgrading its tables."""
    database = open_database(url)
    ledger = Ledger(
        database,
        BlobStore(blobs) if isinstance(blobs, Path) else blobs,
        extensions,
        clock or Clock(),
        shared=shared,
    )
    try:
        await asyncio.to_thread(migrate, database)
        yield ledger
    finally:
        await ledger.close()
