"""`Job`: what a job function is given."""

from collections.abc import AsyncIterable, Awaitable, Callable, Coroutine, Iterable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from casework.core.ledger.queries.replay import CaseOutcome
from casework.core.ledger.rows import BatchPlan
from casework.core.model import limits
from casework.core.model.errors import AgentError
from casework.core.model.records import Source
from casework.core.runtime.api.case import Case
from casework.core.runtime.api.context import BaseContext
from casework.core.runtime.execution.batches import Batches
from casework.core.runtime.execution.items import CaseFactory, CaseResult, Metadata, Title
from casework.core.runtime.execution.names import Key
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.project.definition import AgentFunction
from casework.core.runtime.values import options
from casework.core.runtime.values.digests import digest

T = TypeVar("T")
Item = TypeVar("Item")


class StartedCase(Generic[T]):
    """A case that `job.start` made. The job ends only after it, whether or not its result is asked for."""

    def __init__(
        self, batches: Batches, entry: AgentFunction, case_id: str, known: CaseOutcome | None
    ) -> None:
        self.id = case_id
        self._batches, self._entry, self._known = batches, entry, known

    async def result(self) -> CaseResult[T]:
        """Wait for the case to end."""
        return await self._batches.result(self._entry, self.id, self._known)


class Job(BaseContext):
    """What an operator started. Code outside its steps runs again in each pass."""

    def __init__(self, run: Pass, batches: Batches) -> None:
        super().__init__(run)
        self._batches = batches
        self._started = 0

    @property
    def id(self) -> str:
        return self._run.claim.job.id

    @property
    def source(self) -> Source:
        return Source.model_validate_json(self._run.claim.job.source)

    def map(
        self,
        fn: Callable[[Case, Item], Awaitable[T]],
        items: Iterable[Item] | AsyncIterable[Item],
        *,
        title: Title[Item] = None,
        concurrency: int | None = None,
        lane: str | None = None,
        metadata: Metadata[Item] = None,
        fail_fast: bool = False,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, list[CaseResult[T]]]:
        """Run one case of `fn` for each item, and give their results in the items' order.

        Later passes use the recorded items, whatever `items` would give by then. A failed case does not
        stop the others, unless `fail_fast`: then they are cancelled and this raises `CaseFailed`.
        """
        run, factory = self._run, self._case_factory(fn, lane, title, metadata)
        if isinstance(items, str | bytes) or not isinstance(items, Iterable | AsyncIterable):
            raise AgentError(
                f"job.map needs a list or another iterable of items, not a {type(items).__name__}."
            )
        at_once = run.agent.concurrency if concurrency is None else concurrency
        options.whole("concurrency", at_once, 1, limits.CONCURRENCY)
        plan = BatchPlan(run.name("map", factory.entry.name, key).key, at_once, bool(fail_fast))
        return run.calls.run(plan.key, partial(self._batches.map, plan, factory, items))

    def start(
        self,
        fn: Callable[[Case, Item], Awaitable[T]],
        item: Item,
        *,
        title: Title[Item] = None,
        lane: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, StartedCase[T]]:
        """Add one case of `fn`, without waiting for it to run.

        Like a step, it is found again by its title and occurrence, or by `key`.
        """
        run, batches, factory = self._run, self._batches, self._case_factory(fn, lane, title, metadata)
        self._started += 1
        new, fingerprint = factory.new_case(item, self._started), digest(item)
        name = run.name(f"start {new.function}", new.function if title is None else new.title, key)
        known = batches.find_started(name, fingerprint)

        async def started() -> StartedCase[T]:
            named = new._replace(key=name.key, digest=fingerprint, round=run.claim.job.round)
            return StartedCase(
                batches, factory.entry, known.id if known else await batches.start(named), known
            )

        return run.calls.run(name.key, started)

    def _case_factory(
        self, fn: object, lane: str | None, title: Title[Any], metadata: Metadata[Any]
    ) -> CaseFactory:
        agent = self._run.agent
        entry = agent.case(getattr(fn, "__name__", repr(fn)))
        return CaseFactory(
            entry,
            agent.check_lane(entry.lane if lane is None else lane),
            title,
            metadata,
            self._run.mask,
            self._run.warn,
        )
