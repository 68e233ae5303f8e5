"""Describe an agent to the runtime: its functions, forms, settings and screens."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from casework.core.model.errors import AgentError, Invalid, NotFound
from casework.core.model.records import AgentRecord
from casework.core.model.text import suggest
from casework.core.runtime.project.resource_schema import ResourceSchema
from casework.core.runtime.project.screens import Action, Screen
from casework.core.runtime.project.triggers import Mailbox, Webhook
from casework.core.runtime.project.versions import source_digest
from casework.core.runtime.values.codec import Codec, annotation_of, codec_for, result_codec
from casework.core.runtime.values.forms import Form
from casework.core.runtime.values.settings import SettingsForm

T = TypeVar("T")
AsyncFunction = Callable[..., Awaitable[Any]]


class AgentFunction:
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


async def _arrivals(job: object) -> None:
    pass


ARRIVALS_JOB = AgentFunction("job", _arrivals)
"""This stands in for the job's function in an agent that only its triggers start."""


class AgentDefinition:
    """What the runtime knows of an agent, kept apart from the agent's public face."""

    def __init__(
        self,
        slug: str,
        title: str,
        description: str,
        lanes: dict[str, str],
        output_types: dict[str, str],
        concurrency: int,
        settings: type[BaseModel] | None,
        configure: bool,
    ) -> None:
        self.slug, self.title, self.description = slug, title, description
        self.lanes, self.output_types, self.concurrency = lanes, output_types, concurrency
        self.job_entry: AgentFunction | None = None
        self.case_entries: dict[str, AgentFunction] = {}
        self.triggers: list[tuple[Mailbox | Webhook, AgentFunction]] = []
        """Whatever arrives at one of these is a case of the function beside it."""
        self.settings = None if settings is None else SettingsForm(slug, settings)
        self.configure = configure
        self.offers_drafts = configure
        """If this is set, the launch form can save a job as a draft."""
        self.version: int | None = None
        """If an agent has versions, as a workflow does, each job keeps the one that it began with."""
        self.source_digest: str | None = None
        """The loader sets this for a Python agent, from its file and the project's files that it imports."""
        self.chats = False
        """If this is set, the agent's jobs are threads, which people begin by writing to it."""
        self.can_hold = True
        """If this is set, the agent's steps come to the gate, so its jobs can be paused and its cases
        stopped.
        """
        self.surface_context: Callable[..., Any] | None = None
        """An agent whose screens are not Python functions makes its own `SurfaceContext` with this."""
        self.preview: Screen | None = None
        self.actions: dict[str, Action] = {}
        self.datasets: dict[str, Screen] = {}
        self.dashboards: dict[str, Screen] = {}
        self.resources: dict[str, ResourceSchema[Any]] = {}

    @property
    def job(self) -> AgentFunction:
        if self.job_entry is None and not self.triggers:
            raise AgentError(f"Agent {self.slug!r} has no job function. Mark one with @agent.job.")
        return self.job_entry or ARRIVALS_JOB

    @property
    def code_version(self) -> str:
        if self.version is not None:
            return f"v{self.version}"
        self.source_digest = self.source_digest or source_digest(inspect.getmodule(self.first_function), {})
        return self.source_digest

    @property
    def can_be_launched(self) -> bool:
        return self.job_entry is not None and not self.chats

    @property
    def first_function(self) -> AsyncFunction:
        """Return the job's function, or without one the function of the first trigger."""
        return (self.triggers[0][1] if self.job is ARRIVALS_JOB else self.job).function

    def check_can_start(self) -> None:
        if self.job is ARRIVALS_JOB:
            raise Invalid(
                f"Only its triggers start {self.slug!r}. To start it by hand too, give it an @agent.job."
            )
        if self.chats:
            raise Invalid(f"{self.slug!r} is a chat agent, which takes no job. Begin a thread with it.")

    def case(self, name: str) -> AgentFunction:
        if name not in self.case_entries:
            raise AgentError(
                f"Agent {self.slug!r} has no case function {name!r}. Mark it with @agent.case, "
                f"and keep its name while its cases are open. {suggest(name, self.case_entries)}"
            )
        return self.case_entries[name]

    def find(self, noun: str, name: str, declared: Mapping[str, T]) -> T:
        if name not in declared:
            raise NotFound(f"Agent {self.slug!r} has no {noun} {name!r}. {suggest(name, declared)}")
        return declared[name]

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
        _ = self.record(), [action.result for action in self.actions.values() if action.mutating]
        for action in self.actions.values():
            if action.on not in ("job", "case"):
                self.case(action.on)

    def record(self) -> AgentRecord:
        return AgentRecord(
            slug=self.slug,
            title=self.title,
            description=self.description or inspect.getdoc(self.first_function) or "",
            version=self.version,
            source_digest=self.source_digest,
            chats=self.chats,
            can_be_launched=self.can_be_launched,
            lanes=self.lanes,
            output_types=self.output_types,
            input_schema=self.job.form.schema,
            configure=self.configure,
            settings_schema=self.settings.form.schema if self.settings else None,
            actions=[action.record() for action in self.actions.values() if action.is_listed],
            resources=[shape.record() for shape in self.resources.values()],
            datasets=list(self.datasets),
            dashboards={name: screen.title for name, screen in self.dashboards.items()},
        )


class DefinedAgent:
    """The base of the public `Agent`, through which the runtime reaches an agent's definition."""

    _definition: AgentDefinition


def definition_of(agent: DefinedAgent) -> AgentDefinition:
    return agent._definition


def slug_of(agent: DefinedAgent | str) -> str:
    return agent._definition.slug if isinstance(agent, DefinedAgent) else agent
