"""The cases of a job, as one pass of its function adds them and waits for them."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import AsyncGenerator, AsyncIterable, Collection, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from itertools import count
from typing import Any

from casework.core.ledger.changes import batches
from casework.core.ledger.queries import replay
from casework.core.ledger.queries.replay import CaseOutcome
from casework.core.ledger.rows import BatchPlan, NewCase
from casework.core.ledger.states import BatchState
from casework.core.model import ids, limits
from casework.core.model.errors import CaseFailed
from casework.core.model.status import OPEN, Status
from casework.core.model.text import count as counted
from casework.core.runtime.execution.items import CaseFactory, CaseResult, result_of
from casework.core.runtime.execution.names import Matcher, Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.thread_pool import borrowed_thread
from casework.core.runtime.project.definition import AgentFunction
from casework.core.runtime.values.digests import digest

Items = Iterable[Any] | AsyncIterable[Any]

_STARTED = "start"
"""This is the key of the batch that holds every case of `job.start`."""

_WRITES_AHEAD = 200
_ITEMS_PER_TURN = 500


class Batches:
    def __init__(self, run: Pass) -> None:
        self._run = run
        self._count = run.claim.job.batch_count
        self._recorded: dict[str, BatchState] = {}
        self._ids: dict[str, str] = {}
        self._started: dict[str, CaseOutcome] = {}
        self._awaited: Counter[str] = Counter()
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

    async def map(self, plan: BatchPlan, factory: CaseFactory, items: Items) -> list[CaseResult[Any]]:
        run, batch = self._run, self._recorded.get(plan.key)
        # A new batch's cases come after all those that the job had, so earlier ones need not be searched.
        first = 1 if batch else run.claim.job.case_count + 1
        await run.check_open()
        with run.supervisor.busy():
            if batch is None or not (batch.sealed or batch.halted):
                run.calls.goes_on_anew()
                batch = await self._fill(plan, factory, items)
            elif run.saw_results and batch.round < run.claim.job.round and not batch.halted:
                batch = await self._add_what_a_retry_brought(plan, factory, items)
            cases = [] if batch.open_count else await run.read(replay.outcomes_in, batch.id, first)
        while batch.open_count or any(case.status in OPEN for case in cases):
            await run.supervisor.park_until_resumed(WaitReason())
            with run.supervisor.busy():
                batch, cases = await run.read(replay.batch_with_outcomes, batch.id, first)
        if (batch.round or any(it.erased is not None for it in cases)) and isinstance(items, Collection):
            cases = _in_order_of([factory.new_case(item, 0).input for item in items], cases)
        results = self._results(factory.entry, cases)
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

    async def result(self, entry: AgentFunction, case_id: str, known: CaseOutcome | None) -> CaseResult[Any]:
        self._awaited[case_id] += 1
        key = f"result:{ids.number_of(case_id)}#{self._awaited[case_id]}"
        return await self._run.calls.run(key, partial(self._result, entry, case_id, known))

    async def _result(self, entry: AgentFunction, case_id: str, known: CaseOutcome | None) -> CaseResult[Any]:
        run = self._run
        while known is None or known.status in OPEN:
            await run.check_open()
            with run.supervisor.busy():
                waiting = await run.write(batches.watch, case_id)
                known = None if waiting else await run.read(replay.outcome_of, case_id)
            if known is None or known.status in OPEN:
                await run.supervisor.park_until_resumed(WaitReason())
        return self._results(entry, [known])[0]

    def _results(self, entry: AgentFunction, cases: Sequence[CaseOutcome]) -> list[CaseResult[Any]]:
        self._run.saw_results = True
        with self._run.fatal():
            return [result_of(entry, case) for case in cases]

    def _add(self, plan: BatchPlan, new: list[NewCase], seal: bool) -> asyncio.Future[tuple[BatchState, int]]:
        if plan.key not in self._ids:
            self._count += 1
            self._ids[plan.key] = ids.case_id(self._run.claim.job.id, self._count)
        return self._run.submit(
            batches.add_cases, self._ids[plan.key], plan, new, seal, self._run.claim.job.round
        )

    async def _fill(self, plan: BatchPlan, factory: CaseFactory, items: Items) -> BatchState:
        """Record the items. A collection's are all checked first, and others are added as they come."""
        run, whole = self._run, isinstance(items, Collection)
        if isinstance(items, Collection):
            batches.check_case_count(len(items))
        # A pass that was cut off may have recorded some. They stay, and are not made again.
        recorded = await self._recorded_items(plan)
        writes: deque[asyncio.Future[tuple[BatchState, int]]] = deque()
        new: list[NewCase] = []
        try:
            async with aclosing(self._unrecorded(factory, items, recorded)) as each:
                async for case in each:
                    if whole:
                        new.append(case)
                    else:
                        writes.append(self._add(plan, [case], False))
                    if await self._halted(writes):
                        break
            for write in writes:
                await run.committed(write)
            return await self._add_and_seal(plan, new)
        finally:
            for write in writes:
                write.cancel()

    async def _add_what_a_retry_brought(
        self, plan: BatchPlan, factory: CaseFactory, items: Items
    ) -> BatchState:
        """Read the items again after a retry has changed the results that they were made from."""
        recorded = await self._recorded_items(plan)
        async with aclosing(self._unrecorded(factory, items, recorded)) as each:
            new = [case async for case in each]
        if new and +recorded:
            # An item that has changed looks like a new one, and its case must not run a second time.
            self._run.warn(
                f"After the retry, job.map of {factory.entry.name} was given {counted(len(new), 'new item')} "
                f"and lacked {counted(recorded.total(), 'recorded one')}. No case was added, since the new "
                "items may be the recorded ones with other values. Start a new job for the missing ones."
            )
            new = []
        return await self._add_and_seal(plan, new)

    async def _recorded_items(self, plan: BatchPlan) -> Counter[str]:
        if plan.key not in self._ids:
            return Counter()
        cases = await self._run.read(replay.outcomes_in, self._ids[plan.key])
        return Counter(case.input if case.erased is None else case.erased for case in cases)

    async def _unrecorded(
        self, factory: CaseFactory, items: Items, recorded: Counter[str]
    ) -> AsyncGenerator[NewCase]:
        """Yield a case for each item that is not in `recorded`, and take the other items out of that."""
        numbers = count(1)
        async with aclosing(_each(items)) as each:
            async for item in each:
                await self._run.check_open()
                case = factory.new_case(item, number := next(numbers))
                batches.check_case_count(number)
                if recorded[case.input]:
                    recorded[case.input] -= 1
                elif recorded and recorded[erased := digest(case.input)]:
                    recorded[erased] -= 1
                else:
                    yield case

    async def _add_and_seal(self, plan: BatchPlan, new: list[NewCase]) -> BatchState:
        """Add the cases in as many commits as their size needs."""
        batches.check_case_count(self._run.claim.job.case_count + len(new))
        start = size = 0
        for end, case in enumerate(new, 1):
            size += len(case.input) + len(case.metadata) + len(case.exact_input or "")
            if size >= limits.COMMIT_BYTES:
                await self._run.committed(self._add(plan, new[start:end], False))
                start, size = end, 0
        return (await self._run.committed(self._add(plan, new[start:], True)))[0]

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


def _in_order_of(items: list[str], cases: list[CaseOutcome]) -> list[CaseOutcome]:
    """Give each item its case, since those that a retry added were recorded last.

    An erased case goes to an item that has no other, or is left out if its item was erased too.
    """
    by_item: defaultdict[str, deque[CaseOutcome]] = defaultdict(deque)
    erased = deque(case for case in cases if case.erased is not None)
    for case in cases:
        if case.erased is None:
            by_item[case.input].append(case)
    ordered = [left.popleft() for item in items if (left := by_item[item] or erased)]
    return ordered if len(ordered) == len(items) and not any(by_item.values()) else cases
