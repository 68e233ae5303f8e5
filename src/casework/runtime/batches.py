"""The cases of a job, as one pass of its function adds them and waits for them."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncGenerator, AsyncIterable, Collection, Iterable, Sequence
from contextlib import aclosing
from itertools import count
from typing import Any

from casework.ledger.changes import batches
from casework.ledger.queries import replay
from casework.ledger.queries.replay import CaseOutcome
from casework.ledger.rows import BatchPlan, BatchState, NewCase
from casework.model import ids, limits
from casework.model.errors import CaseFailed
from casework.model.status import OPEN, Status
from casework.runtime.definition import Entry
from casework.runtime.items import CaseResult, Mould, result_of
from casework.runtime.names import Matcher, Name
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait
from casework.runtime.threads import borrowed_thread

Items = Iterable[Any] | AsyncIterable[Any]

_STARTED = "start"
"""The key of the batch that holds every case of `job.start`."""

_WRITES_AHEAD = 200
_ITEMS_PER_TURN = 500


class Batches:
    def __init__(self, run: Pass) -> None:
        self._run = run
        self._count = run.claim.job.batch_count
        self._recorded: dict[str, BatchState] = {}
        self._ids: dict[str, str] = {}
        self._started: dict[str, CaseOutcome] = {}
        self._matcher = Matcher(run.namer, self._started)

    async def load(self) -> None:
        run = self._run
        if self._count:
            self._recorded = {
                batch.key: batch for batch in await run.read(replay.batches_of, run.claim.job.id)
            }
            self._ids = {key: batch.id for key, batch in self._recorded.items()}
        if _STARTED in self._ids:
            cases = await run.read(replay.outcomes_in, self._ids[_STARTED])
            self._started.update((case.key or "", case) for case in cases)

    async def map(self, plan: BatchPlan, mould: Mould, items: Items) -> list[CaseResult[Any]]:
        run, batch = self._run, self._recorded.get(plan.key)
        await run.check_open()
        with run.supervisor.busy():
            if batch is None or not (batch.sealed or batch.halted):
                batch = await self._fill(plan, mould, items)
            cases = [] if batch.open_count else await run.read(replay.outcomes_in, batch.id)
        if batch.open_count or any(case.status in OPEN for case in cases):
            await run.supervisor.park(Wait())
        results = self._results(mould.entry, cases)
        if batch.halted and (failed := next((r for r in results if r.status == Status.FAILED), None)):
            raise CaseFailed(f"{failed.title!r} failed with {failed.error}")
        return results

    def find_started(self, name: Name, digest: str) -> CaseOutcome | None:
        with self._run.fatal():
            return self._matcher.find(name, digest, self._run.is_outdated)

    async def start(self, new: NewCase) -> str:
        run = self._run
        await run.check_open()
        with run.supervisor.busy():
            _, number = await run.committed(
                self._add(BatchPlan(_STARTED, run.agent.concurrency), [new], False)
            )
        return ids.case_id(run.claim.job.id, number)

    async def result(self, entry: Entry, case_id: str, known: CaseOutcome | None) -> CaseResult[Any]:
        run = self._run
        if known is None or known.status in OPEN:
            await run.check_open()
            with run.supervisor.busy():
                waiting = await run.write(batches.watch, case_id)
                known = None if waiting else await run.read(replay.outcome_of, case_id)
            if known is None or known.status in OPEN:
                await run.supervisor.park(Wait())
        return self._results(entry, [known])[0]

    def _results(self, entry: Entry, cases: Sequence[CaseOutcome]) -> list[CaseResult[Any]]:
        self._run.saw_results = True
        with self._run.fatal():
            return [result_of(entry, case) for case in cases]

    def _add(self, plan: BatchPlan, new: list[NewCase], seal: bool) -> asyncio.Future[tuple[BatchState, int]]:
        if plan.key not in self._ids:
            self._count += 1
            self._ids[plan.key] = ids.case_id(self._run.claim.job.id, self._count)
        return self._run.submit(batches.add_cases, self._ids[plan.key], plan, new, seal)

    async def _fill(self, plan: BatchPlan, mould: Mould, items: Items) -> BatchState:
        """Record the items. A collection goes in one commit, and anything lazy as it gives them."""
        run, whole = self._run, isinstance(items, Collection)
        # A pass that was cut off may have recorded some. They stay, and are not made again.
        earlier = await run.read(replay.outcomes_in, self._ids[plan.key]) if plan.key in self._ids else []
        recorded = Counter(case.input for case in earlier)
        writes: deque[asyncio.Future[tuple[BatchState, int]]] = deque()
        new: list[NewCase] = []
        numbers = count(1)
        try:
            async with aclosing(_each(items)) as each:
                async for item in each:
                    await run.check_open()
                    case = mould.new_case(item, next(numbers))
                    if recorded[case.input]:
                        recorded[case.input] -= 1
                    elif whole:
                        new.append(case)
                    else:
                        writes.append(self._add(plan, [case], False))
                    if len(new) > limits.CASES_PER_JOB or await self._halted(writes):
                        break
            writes.append(self._add(plan, new, True))
            return [await run.committed(write) for write in writes][-1][0]
        finally:
            for write in writes:
                write.cancel()

    async def _halted(self, writes: deque[asyncio.Future[tuple[BatchState, int]]]) -> bool:
        """Take in the writes that are done, and wait for one if we are far ahead."""
        while writes and (writes[0].done() or len(writes) > _WRITES_AHEAD):
            batch, _ = await self._run.committed(writes.popleft())
            if batch.halted:
                return True
        return False


async def _each(items: Items) -> AsyncGenerator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    elif isinstance(items, Collection):
        for number, item in enumerate(items, 1):
            yield item
            if number % _ITEMS_PER_TURN == 0:
                await asyncio.sleep(0)
    else:
        # A generator may block, and may hold objects that belong to one thread.
        iterator, end = iter(items), object()
        with borrowed_thread() as thread:
            while (item := await thread.call(next, iterator, end)) is not end:
                yield item
