"""Group commit: one thread applies all the changes that are waiting, in order, in one transaction."""

import asyncio
import logging
import queue
import random
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import takewhile
from typing import Any, NamedTuple

from casework.core.extensions import Extensions
from casework.core.ledger.change_sets import ChangeRelay, ChangeSet
from casework.core.ledger.changes.job_status import update_job_statuses
from casework.core.ledger.changes.owners import ask_for_owners
from casework.core.ledger.database import ConnectionLost, Database
from casework.core.ledger.hooks import CommitListener
from casework.core.ledger.rows import Lease, Owner
from casework.core.ledger.transactions import Locking, NeedsMoreLocking, Receipt
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.ledger.working_set import WorkingSet
from casework.core.model import ids, limits
from casework.core.model.clock import Clock
from casework.core.model.errors import CaseworkError, StorageError

log = logging.getLogger(__name__)

_CHANGES_PER_COMMIT = 2_000
_RETRY_SECONDS = 0.5
_CAUTION_SECONDS = 1
"""After a commit has needed more locking, the following ones begin with as much for this long."""


class WriteRequest(NamedTuple):
    change: Callable[..., Any]
    args: tuple[Any, ...]
    patient: bool
    """This says whether to wait out trouble with the storage, rather than fail."""
    future: asyncio.Future[Any]


WriteOutcome = tuple[asyncio.Future[Any], Any, BaseException | None]


class Writer:
    """Takes changes on the event loop and resolves their futures there, after the commit."""

    def __init__(
        self,
        database: Database,
        clock: Clock,
        extensions: Extensions,
        announce: Callable[[ChangeSet], None],
        relay: ChangeRelay | None,
    ) -> None:
        self.trouble: StorageError | None = None
        """This says why changes are being held back, while they are."""
        self._database, self._clock, self._announce = database, clock, announce
        self._relay, self._loop = relay, asyncio.get_running_loop()
        self._extensions, self._receipt = extensions, Receipt(ids.new_id(), 0)
        self._working_set, self._turn = WorkingSet(), 0
        self._ids = random.Random()  # The system's own source would let go of the interpreter's lock.
        self._changed_elsewhere: deque[set[str]] = deque(maxlen=_CHANGES_PER_COMMIT)
        self._caution = database.least_locking, 0.0
        """This says with how much locking a commit begins, and until when."""
        self._gathered: list[WriteRequest] = []
        self._queue: queue.SimpleQueue[list[WriteRequest]] = queue.SimpleQueue()
        self._waiting: list[WriteRequest] = []
        """These have left the queue and are not yet in a commit. Only the writer's thread uses them."""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="casework-ledger", daemon=True)
        self._thread.start()

    def submit(
        self, change: Callable[..., Any], args: tuple[Any, ...], *, patient: bool
    ) -> asyncio.Future[Any]:
        """Queue a change. It is applied even if its future is cancelled."""
        future = self._loop.create_future()
        if self._closing.is_set():
            future.set_exception(StorageError("The ledger is closed: Casework is shutting down."))
            return future
        if not self._gathered:
            # Waking the thread at once would give the first of many changes a commit to itself.
            self._loop.call_soon(self._hand_over)
        self._gathered.append(WriteRequest(change, args, patient, future))
        return future

    def forget(self, job_ids: set[str]) -> None:
        """Drop what is kept of jobs that another process has changed, which spares a commit its failure."""
        self._changed_elsewhere.append(job_ids)

    async def close(self) -> None:
        """Commit what is queued and end the thread."""
        self._hand_over()
        self._closing.set()
        self._queue.put([])
        await asyncio.to_thread(self._thread.join)

    def _hand_over(self) -> None:
        if self._gathered:
            self._queue.put(self._gathered)
            self._gathered = []

    def _work(self) -> None:
        while self._waiting or not (self._closing.is_set() and self._queue.empty()):
            if not self._waiting:
                self._waiting = self._queue.get()
            self._empty_the_queue()
            group, self._waiting = self._waiting[:_CHANGES_PER_COMMIT], self._waiting[_CHANGES_PER_COMMIT:]
            if group and (left := self._try(group)):
                self._waiting = left + self._waiting
                self._refuse_the_impatient()
                if self._waiting:
                    self._closing.wait(_RETRY_SECONDS)

    def _empty_the_queue(self) -> None:
        while not self._queue.empty():
            self._waiting += self._queue.get()

    def _try(self, group: list[WriteRequest]) -> list[WriteRequest]:
        """Commit a group, and return the requests that the storage would not take."""
        while group:
            if (done := self._try_once(group)) is None:
                break
            group = group[done:]
        return group

    def _try_once(self, group: list[WriteRequest]) -> int | None:
        """Return how many of the first requests were settled, or None if the storage is in trouble."""
        try:
            try:
                outcomes, changes = self._commit_with_enough_locking(group)
            except ConnectionLost:
                if self.trouble is not None:
                    raise
                outcomes, changes = self._commit_with_enough_locking(group)
        except StorageError as error:
            if self.trouble is None:
                log.error("%s", error)
            self.trouble = error
            return None
        except Exception as error:
            if len(group) == 1:
                self._refuse(group, error)
                return 1
            # One change is at fault, and the others must not fail with it.
            return self._try_once(group[: len(group) // 2])
        if self.trouble is not None:
            log.info("The ledger can be written again.")
            self.trouble = None
        self._loop.call_soon_threadsafe(self._deliver, outcomes, changes)
        return len(outcomes)

    def _refuse_the_impatient(self) -> None:
        """Fail the waiting requests that do not wait out trouble. While the ledger closes, none does."""
        closing = self._closing.is_set()
        self._refuse([it for it in self._waiting if closing or not it.patient], self.trouble)
        self._waiting = [it for it in self._waiting if it.patient and not closing]

    def _refuse(self, requests: list[WriteRequest], error: BaseException | None) -> None:
        outcomes: list[WriteOutcome] = [(request.future, None, error) for request in requests]
        self._loop.call_soon_threadsafe(self._deliver, outcomes, ChangeSet())

    def _commit_with_enough_locking(self, group: list[WriteRequest]) -> tuple[list[WriteOutcome], ChangeSet]:
        while self._changed_elsewhere:
            for job_id in self._changed_elsewhere.popleft():
                self._working_set.take(job_id)
        cautious, until = self._caution
        locking = cautious if time.monotonic() < until else self._database.least_locking
        while locking is not Locking.LEDGER:
            try:
                return self._commit(group, locking)
            except NeedsMoreLocking as need:
                locking = max(need.locking, Locking(locking + 1))
                if need.is_contended:
                    self._caution = locking, time.monotonic() + _CAUTION_SECONDS
            except StorageError:
                raise
            except Exception:  # It may come from a race, such as for a unique key.
                locking = Locking.LEDGER
        return self._commit(group, locking)

    def _commit(self, group: list[WriteRequest], locking: Locking) -> tuple[list[WriteOutcome], ChangeSet]:
        commit_id = f"{self._ids.getrandbits(64):x}"
        committing, began = False, time.perf_counter()
        self._receipt = self._receipt._replace(at=max(time.time_ns() // 1000, self._receipt.at + 2))
        try:
            with self._database.connect() as db:
                transaction = self._database.transaction(db, locking, self._receipt)
                uow = UnitOfWork(
                    transaction, self._working_set, commit_id, self._clock.now(), self._extensions
                )
                outcomes = _apply_all(uow, group)
                uow.changes.turn = self._turn
                if self._relay is not None:
                    self._database.tell(transaction, list(self._relay.messages(uow.changes)))
                committing = True
                uow.commit()
        except StorageError:
            # A connection can break after the commit took effect, and no change may apply twice.
            if not (committing and self._was_committed()):
                raise
        self._turn += len(uow.changes.slices_wanted)
        uow.changes.seconds = time.perf_counter() - began
        return outcomes, uow.changes

    def _was_committed(self) -> bool:
        """Wait until the database can say whether the last commit took effect.

        The requests in that commit must wait for the answer, but those behind it need not.
        """
        while True:
            try:
                return self._database.was_committed(self._receipt)
            except StorageError as error:
                self.trouble = error
                self._empty_the_queue()
                self._refuse_the_impatient()
                if self._closing.wait(_RETRY_SECONDS):
                    raise

    def _deliver(self, outcomes: list[WriteOutcome], changes: ChangeSet) -> None:
        for future, result, error in outcomes:
            if future.cancelled():
                continue
            if error is None:
                future.set_result(result)
            else:
                future.set_exception(error)
        if changes != ChangeSet():
            self._announce(changes)


def _apply_all(uow: UnitOfWork, group: list[WriteRequest]) -> list[WriteOutcome]:
    """Apply as many of the requests as fit into one commit, and whatever follows from them."""
    subjects = [request.args[0] for request in group if request.args]
    uow.cases.load(
        {it.case_id for it in subjects if type(it) is Lease}
        | {ids.root_id(it.job_id) for it in subjects if type(it) is Owner}
    )
    outcomes = [_apply(uow, it) for it in takewhile(lambda _: uow.size < limits.COMMIT_BYTES, group)]
    for listener in uow.extensions.all(CommitListener):
        listener.before_commit(uow)
    update_job_statuses(uow)
    ask_for_owners(uow)
    if uow.changes.ended:
        uow.changes.agent_slugs = {job_id: it.job.agent for job_id, it in uow.job_rows.used.items() if it}
    return outcomes


def _apply(uow: UnitOfWork, request: WriteRequest) -> WriteOutcome:
    try:
        return request.future, request.change(uow, *request.args), None
    except CaseworkError as refusal:
        return request.future, None, refusal
