"""`Agent`: a job function, its case functions, and what they declare."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar, overload

from pydantic import BaseModel

from casework.core.model import limits
from casework.core.model.errors import AgentError
from casework.core.model.text import SLUG, clean_title, label
from casework.core.runtime.api.resource import Resource
from casework.core.runtime.project.definition import (
    AgentDefinition,
    AgentFunction,
    AsyncFunction,
    DefinedAgent,
)
from casework.core.runtime.project.resource_schema import ResourceSchema
from casework.core.runtime.project.screens import Action, Screen
from casework.core.runtime.project.triggers import Mailbox, Webhook
from casework.core.runtime.values import options

T = TypeVar("T")
F = TypeVar("F", bound=AsyncFunction)
G = TypeVar("G", bound=Callable[..., Any])
M = TypeVar("M", bound=BaseModel)

Triggers = Mailbox | Webhook | Sequence[Mailbox | Webhook]
Place = Literal["job", "draft", "case"] | AsyncFunction


class Agent(DefinedAgent):
    """Work that an operator can start and follow.

    `slug` names it in the ledger, so keep it while its jobs are open. `lanes` and `output_types`
    map names to the labels that people see; the lanes `setup`, `work`, `deliverable` and `actions`
    always exist.
    `concurrency` is how many cases run at once where `job.map` does not say.
    `settings` is the model that admins fill in. With `configure`, its jobs begin as drafts.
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
        settings: type[BaseModel] | None = None,
        configure: bool = False,
    ) -> None:
        declared = _labelled("lane", lanes)
        in_order = _labelled("lane", ["setup", "work", *declared, "deliverable", "actions"])
        self._definition = AgentDefinition(
            _check_name("agent", slug),
            clean_title(title or label(slug)),
            description,
            in_order | declared,
            _labelled("output type", output_types),
            options.whole("concurrency", concurrency, 1, limits.CONCURRENCY),
            settings,
            configure,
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
        self._definition.job_entry = AgentFunction("job", function)
        return function

    @overload
    def case(self, function: F, /) -> F: ...

    @overload
    def case(self, /, *, lane: str = "work", on: Triggers = ()) -> Callable[[F], F]: ...

    def case(
        self, function: F | None = None, /, *, lane: str = "work", on: Triggers = ()
    ) -> F | Callable[[F], F]:
        """Mark a function that a case runs: `async def handle(case, item)`.

        With `on`, a `Mailbox`, a `Webhook` or a list of those, whatever arrives there is a case of it.
        """
        triggers = list(on) if isinstance(on, list | tuple) else [on]
        if not all(isinstance(it, Mailbox | Webhook) for it in triggers):
            raise AgentError(
                f'on= takes Mailbox("name"), Webhook("name") or a list of those, not {on!r:.80}.'
            )

        def mark(function: F) -> F:
            entry = AgentFunction("case", function, self._definition.check_lane(lane))
            self._declare("case function", self._definition.case_entries, entry.name, entry)
            self._definition.triggers += [(it, entry) for it in triggers if isinstance(it, Mailbox | Webhook)]
            return function

        return mark if function is None else mark(function)

    def resource(self, name: str, model: type[M], *, key: str, title: str | None = None) -> Resource[M]:
        """Declare rows that a mission's jobs share. The field `key` tells one row from another."""
        shape = ResourceSchema(_check_name("resource", name), clean_title(title or label(name)), model, key)
        self._declare("resource", self._definition.resources, name, shape)
        return Resource[model](shape)  # type: ignore[valid-type]  # So that its methods can be steps.

    @overload
    def action(self, function: G, /) -> G: ...

    @overload
    def action(
        self, /, *, on: Place = "job", mutating: bool = True, title: str | None = None
    ) -> Callable[[G], G]: ...

    def action(
        self,
        function: G | None = None,
        /,
        *,
        on: Place = "job",
        mutating: bool = True,
        title: str | None = None,
    ) -> G | Callable[[G], G]:
        """Mark a button on a job, on a draft, on every case, or on the cases of one function.

        A mutating one is `async def act(case, subject, form)` and runs as a case. Any other is
        `def show(view, subject, form)` and gives blocks. The form may be left out. The subject is the
        job's launch form, or the `CaseResult` of the case.
        """

        def mark(function: G) -> G:
            place = "job" if on == "draft" else on if isinstance(on, str) else on.__name__
            action = Action(function, title, place, mutating, "setup" if on == "draft" else "actions")
            self._declare("action", self._definition.actions, action.name, action)
            return function

        return mark if function is None else mark(function)

    def dataset(self, function: G) -> G:
        """Mark a function that gives rows for tables and charts: `def rows(view)`."""
        self._declare("dataset", self._definition.datasets, function.__name__, Screen(function, None, "view"))
        return function

    def dashboard(self, function: G) -> G:
        """Mark a function that gives the blocks of a page for each job and mission: `def page(view)`."""
        screen = Screen(function, None, "view")
        self._declare("dashboard", self._definition.dashboards, screen.name, screen)
        return function

    def preview(self, function: G) -> G:
        """Mark the function that gives blocks to look at before a start: `def preview(view, launch)`."""
        self._definition.preview = Screen(function, "Preview", "view", "launch")
        return function

    def _declare(self, noun: str, declared: dict[str, T], name: str, thing: T) -> None:
        if declared.setdefault(name, thing) is not thing:
            raise AgentError(f"Agent {self.slug!r} has two {noun}s {name!r}. Rename one.")


def _labelled(noun: str, names: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    labels = names if isinstance(names, Mapping) else {}
    return {
        _check_name(noun, name): clean_title(labels.get(name) or label(name))
        for name in ([names] if isinstance(names, str) else names)
    }


def _check_name(noun: str, name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(SLUG, name):
        raise AgentError(
            f"The {noun} name {name!r} is not allowed. Use 1 to 64 letters, digits, `_`, `-` or `.`."
        )
    return name
