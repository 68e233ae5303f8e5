"""`Agent`: a job function, its case functions, and what they declare."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar, overload

from casework.model import limits
from casework.model.errors import AgentError
from casework.model.records import AgentRecord
from casework.model.text import clean_title, label, suggest
from casework.runtime import options
from casework.runtime.forms import Form
from casework.runtime.values import Codec, annotation_of, codec_for, result_codec

AsyncFunction = Callable[..., Awaitable[Any]]
F = TypeVar("F", bound=AsyncFunction)

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


class Entry:
    """A job or case function. Its annotations are read on first use, when the module is complete."""

    def __init__(self, decorator: str, function: AsyncFunction, lane: str = "work") -> None:
        self.function, self.lane = function, lane
        self.name = getattr(function, "__name__", repr(function))
        if not inspect.iscoroutinefunction(function):
            raise AgentError(f"@agent.{decorator} needs an `async def`, and {self.name} is not one.")
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters or any(extra.default is extra.empty for extra in parameters[2:]):
            raise AgentError(f"{self.name} must take the {decorator} and at most one more argument.")
        self._parameter = parameters[1].name if len(parameters) > 1 else None

    def call(self, scope: object, argument: Any) -> Awaitable[Any]:
        return self.function(scope, argument) if self._parameter else self.function(scope)

    @cached_property
    def _annotation(self) -> Any:
        return annotation_of(self.function, self._parameter) if self._parameter else Any

    @cached_property
    def form(self) -> Form:
        return Form(dict[str, Any] if self._annotation is Any else self._annotation)

    @cached_property
    def item(self) -> Codec:
        return codec_for(f"The item of {self.name}", self._annotation)

    @cached_property
    def result(self) -> Codec:
        return result_codec(f"The result of {self.name}", self.function)


class Definition:
    """What the runtime knows of an agent, kept apart from the agent's public face."""

    def __init__(
        self,
        slug: str,
        title: str,
        description: str,
        lanes: dict[str, str],
        output_types: dict[str, str],
        concurrency: int,
    ) -> None:
        self.slug, self.title, self.description = slug, title, description
        self.lanes, self.output_types, self.concurrency = lanes, output_types, concurrency
        self.job_entry: Entry | None = None
        self.case_entries: dict[str, Entry] = {}

    @property
    def job(self) -> Entry:
        if self.job_entry is None:
            raise AgentError(f"Agent {self.slug!r} has no job function. Mark one with @agent.job.")
        return self.job_entry

    def case(self, name: str) -> Entry:
        if name not in self.case_entries:
            raise AgentError(
                f"Agent {self.slug!r} has no case function {name!r}. Mark it with @agent.case, "
                f"and keep its name while its cases are open. {suggest(name, self.case_entries)}"
            )
        return self.case_entries[name]

    def check_lane(self, lane: str) -> str:
        return self._declared("lane", lane, self.lanes)

    def check_output_type(self, output_type: str) -> str:
        return self._declared("output type", output_type, self.output_types)

    def _declared(self, noun: str, name: str, known: Mapping[str, str]) -> str:
        if not isinstance(name, str) or name not in known:
            raise AgentError(
                f"Agent {self.slug!r} does not declare the {noun} {name!r}. "
                f"Add it to Agent(..., {noun.replace(' ', '_')}s=...). {suggest(str(name), known)}"
            )
        return name

    def check(self) -> None:
        """Find now what would otherwise fail in the middle of a job."""
        _ = self.job.form, self.job.result, [(case.item, case.result) for case in self.case_entries.values()]

    def record(self) -> AgentRecord:
        return AgentRecord(
            slug=self.slug,
            title=self.title,
            description=self.description or inspect.getdoc(self.job.function) or "",
            lanes=self.lanes,
            output_types=self.output_types,
            input_schema=self.job.form.schema,
        )


class Agent:
    """Work that an operator can start and follow.

    `slug` names it in the ledger, so keep it while its jobs are open. `lanes` and `output_types`
    map names to the labels that people see; the lanes `setup`, `work` and `deliverable` always exist.
    `concurrency` is how many cases run at once where `job.map` does not say.
    """

    def __init__(
        self,
        slug: str,
        *,
        title: str | None = None,
        description: str = "",
        lanes: Mapping[str, str] | Iterable[str] = (),
        output_types: Mapping[str, str] | Iterable[str] = (),
        concurrency: int = 100,
    ) -> None:
        declared = _labelled("lane", lanes)
        in_order = _labelled("lane", ["setup", "work", *declared, "deliverable"])
        self._definition = Definition(
            _check_name("agent", slug),
            clean_title(title or label(slug)),
            description,
            in_order | declared,
            _labelled("output type", output_types),
            options.whole("concurrency", concurrency, 1, limits.CONCURRENCY),
        )

    def __repr__(self) -> str:
        return f"Agent({self.slug!r})"

    @property
    def slug(self) -> str:
        return self._definition.slug

    def job(self, function: F) -> F:
        """Mark the function that a job runs: `async def run(job, launch)`."""
        if self._definition.job_entry is not None:
            raise AgentError(f"Agent {self.slug!r} has two job functions. Make a second agent for one.")
        self._definition.job_entry = Entry("job", function)
        return function

    @overload
    def case(self, function: F, /) -> F: ...

    @overload
    def case(self, /, *, lane: str) -> Callable[[F], F]: ...

    def case(self, function: F | None = None, /, *, lane: str = "work") -> F | Callable[[F], F]:
        """Mark a function that a case runs: `async def handle(case, item)`."""

        def mark(function: F) -> F:
            entry = Entry("case", function, self._definition.check_lane(lane))
            if self._definition.case_entries.setdefault(entry.name, entry) is not entry:
                raise AgentError(f"Agent {self.slug!r} has two case functions {entry.name!r}. Rename one.")
            return function

        return mark if function is None else mark(function)


def definition_of(agent: Agent) -> Definition:
    return agent._definition


def _labelled(noun: str, names: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    labels = names if isinstance(names, Mapping) else {}
    return {
        _check_name(noun, name): clean_title(labels.get(name) or label(name))
        for name in ([names] if isinstance(names, str) else names)
    }


def _check_name(noun: str, name: str) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise AgentError(
            f"The {noun} name {name!r} is not allowed. Use 1 to 64 letters, digits, `_`, `-` or `.`."
        )
    return name
