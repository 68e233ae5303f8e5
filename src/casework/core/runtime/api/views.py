"""Run the functions that describe a screen. They only read, and nothing of them is recorded."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_jsonable_python

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import missions, replay
from casework.core.ledger.rows import OutputRow
from casework.core.model import ids, limits
from casework.core.model.blocks import Block, Chart, Metric, Surface, Table, Text
from casework.core.model.errors import AgentError, NotFound, StorageError, TooLarge, Unavailable
from casework.core.model.records import Source
from casework.core.model.text import clean_title, suggest
from casework.core.runtime.api.context import Mission
from casework.core.runtime.execution.items import CaseResult, result_of
from casework.core.runtime.execution.resource_context import ResourceContext, current_resource_context
from casework.core.runtime.execution.thread_pool import in_thread
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.screens import Action, Screen
from casework.core.runtime.values import failures
from casework.core.runtime.values.forms import Form
from casework.core.runtime.values.settings import Settings

log = logging.getLogger(__name__)

T = TypeVar("T")


class View:
    """What a dataset, dashboard, preview or read-only action is given."""

    def __init__(self, surface_context: "SurfaceContext") -> None:
        self._surface_context = surface_context

    @property
    def job_id(self) -> str | None:
        """Return the id of the job that is being looked at, or None on a mission's page."""
        return self._surface_context.job_id

    @property
    def mission(self) -> Mission:
        record = self._surface_context.ledger.read_now(missions.one, self._surface_context.mission_id)
        return Mission(record.id, record.name, record.metadata)

    @property
    def settings(self) -> Any:
        return self._surface_context.settings.filled

    def cases(self, fn: Callable[..., Awaitable[T]]) -> list[CaseResult[T]]:
        """Return the cases of one case function, open ones too: in the job, or else in all the mission's
        jobs.
        """
        surface_context = self._surface_context
        entry = surface_context.agent.case(getattr(fn, "__name__", repr(fn)))
        where = surface_context.mission_id, surface_context.agent.slug, surface_context.job_id, entry.name
        return [
            result_of(entry, case) for case in surface_context.ledger.read_now(replay.outcomes_of, *where)
        ]


class ActionPrompt(NamedTuple):
    """What is shown before an action is sent."""

    form: Form | None
    blocks: list[Block]


class Help(NamedTuple):
    """What a help action or a test run beside the launch form gives."""

    surface: Surface
    draft: dict[str, Any]
    """These values are proposed for the launch form."""


class SurfaceContext:
    """One agent's screens in one mission, job or case. Each function runs on a thread of its own."""

    def __init__(
        self,
        ledger: Ledger,
        agent: AgentDefinition,
        settings: Settings,
        person: str,
        mission_id: str,
        inner_id: str | None,
    ) -> None:
        self.ledger, self.agent, self.settings, self.person = ledger, agent, settings, person
        self.mission_id, self.job_id = mission_id, inner_id and ids.job_of(inner_id)
        self.case_id = None if inner_id == self.job_id else inner_id
        self._datasets: dict[str, list[dict[str, Any]]] = {}

    async def launch_form(self) -> Form:
        return self.agent.job.form

    async def accept_launch(self, values: Any, source: Source) -> str:
        return self.agent.job.form.accept(f"The input for {self.agent.slug!r}", values)

    def helpers(self) -> dict[str, str]:
        """Return the titles of the help actions and test runs beside the launch form, by their ids."""
        return {}

    def estimate(self) -> list[Block]:
        """Return what the launch form shows about the likely cost."""
        return []

    async def run_helper(self, name: str, values: dict[str, Any]) -> Help:
        raise NotFound(
            f"The agent {self.agent.slug!r} has no help action or test run {name!r}. Open its form again."
        )

    async def offer(self, action: Action) -> ActionPrompt:
        return ActionPrompt(action.form, [])

    async def fetch(self, row: OutputRow) -> OutputRow:
        """Fetch the content of an output that is not in the ledger."""
        raise NotFound(f"The content of {row.title!r} stays with its agent, which has not sent it.")

    async def surface(self, screen: Screen, *args: Any) -> Surface:
        def describe() -> Surface:
            given = self._call(screen, *args)
            blocks = [given] if isinstance(given, Block | str) else given or []
            return Surface(title=screen.title, blocks=[self._resolve(block) for block in blocks])

        return await self._guarded(screen, describe)

    async def dashboard(self, screen: Screen, filters: Mapping[str, str]) -> Surface:
        return await self.surface(screen)

    async def dataset(self, screen: Screen) -> list[dict[str, Any]]:
        return await self._guarded(screen, lambda: self._rows(screen.name))

    async def _guarded(self, screen: Screen, work: Callable[[], T]) -> T:
        def with_resources() -> T:
            current_resource_context.set(ResourceContext(self.ledger, self.mission_id, None))
            return work()

        try:
            async with asyncio.timeout(limits.SURFACE_SECONDS) as limit:
                return await in_thread(with_resources)
        except StorageError:
            raise
        except (Exception, SystemExit) as error:
            if limit.expired():
                why = f"took longer than {limits.SURFACE_SECONDS} s"
            else:
                failure = failures.describe(error, self.settings.mask)
                log.warning("%s", failure.traceback or failure)
                why = f"failed with {failure}"
            raise Unavailable(f"{screen.title!r} of the agent {self.agent.slug!r} {why}") from None

    def _call(self, screen: Screen, *args: Any) -> Any:
        given = screen.function(View(self), *args)
        if not inspect.iscoroutine(given):
            return given
        given.close()
        raise AgentError(f"{screen.name} runs on a thread of its own, so write it without `async`.")

    def _resolve(self, block: object) -> Block:
        mask = self.settings.mask
        if isinstance(block, str | Text):
            return Text(mask.text(block if isinstance(block, str) else str(block.markdown)))
        if not isinstance(block, Metric | Table | Chart):
            raise AgentError(f"A surface is made of Metric, Table, Chart and Text, not {block!r:.80}.")
        title = clean_title(mask.text(str(block.title)))
        if isinstance(block, Metric):
            value = block.value if isinstance(block.value, int | float) else str(block.value)
            return Metric(title, self._plain(value), self._plain(str(block.note)))
        if isinstance(block, Chart):
            block = replace(block, spec=self._plain(block.spec))
        return replace(block, title=title, rows=self._rows(block.rows))

    def _rows(self, source: str | Iterable[Any]) -> list[dict[str, Any]]:
        if isinstance(source, str):
            if source not in self.agent.datasets:
                raise AgentError(f"There is no dataset {source!r}. {suggest(source, self.agent.datasets)}")
            if source not in self._datasets:
                self._datasets[source] = self._rows(self._call(self.agent.datasets[source]))
            return self._datasets[source]
        rows: list[dict[str, Any]] = self._plain(list(islice(source, limits.DATASET_ROWS + 1)))
        if len(rows) > limits.DATASET_ROWS:
            raise TooLarge(f"A dataset has at most {limits.DATASET_ROWS:,} rows. Count or sum them first.")
        if not all(isinstance(row, dict) for row in rows):
            raise AgentError("The rows of a dataset must be dicts, models or dataclasses.")
        return rows

    def _plain(self, value: Any) -> Any:
        return self.settings.mask.value(to_jsonable_python(value, inf_nan_mode="null"))
