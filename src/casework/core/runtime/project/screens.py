"""What an agent declares for the console: actions, and functions that describe a screen."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any

from casework.core.model.errors import AgentError
from casework.core.model.records import ActionRecord
from casework.core.model.text import clean_title, label
from casework.core.runtime.values.codec import Codec, annotation_of, result_codec
from casework.core.runtime.values.forms import Form

ACTION_PREFIX = "action "
"""The function name of a case that runs an action begins with this."""


class Screen:
    """A dataset, dashboard or preview. `given` names what its function is called with."""

    needs_job = False
    """This says whether it is shown only on the page of a job."""

    def __init__(self, function: Callable[..., Any], title: str | None, *given: str) -> None:
        self.function, self.name = function, function.__name__
        self.title = clean_title(title or label(self.name))
        self.parameters = list(inspect.signature(function).parameters)
        if len(self.parameters) != len(given):
            raise AgentError(f"{self.name} must take {len(given)} arguments: {', '.join(given)}.")


class Action(Screen):
    """A button. A mutating one runs as a case, and any other gives a surface at once."""

    is_listed = True
    """This says whether it is among the buttons of its job or case."""

    def __init__(
        self, function: Callable[..., Any], title: str | None, on: str, mutating: bool, lane: str
    ) -> None:
        form = ["form"] if len(inspect.signature(function).parameters) > 2 else []
        subject = "launch" if on == "job" else "subject"
        super().__init__(function, title, "case" if mutating else "view", subject, *form)
        self.on, self.mutating, self.lane = on, mutating, lane
        self.description = inspect.getdoc(function) or ""
        if mutating and not inspect.iscoroutinefunction(function):
            raise AgentError(f"The mutating action {self.name} runs as a case, so it needs an `async def`.")

    @cached_property
    def form(self) -> Form | None:
        return Form(annotation_of(self.function, self.parameters[2])) if self.parameters[2:] else None

    @cached_property
    def result(self) -> Codec:
        return result_codec(f"The result of {self.name}", self.function)

    def arguments(self, subject: Any, values: str) -> tuple[Any, ...]:
        return (subject, self.form.load("The action's form", values)) if self.form else (subject,)

    def fits(self, function: str | None, draft: bool) -> bool:
        """Return whether a case of `function` has this button, or for None, a job."""
        if function is None:
            return self.on == "job" and draft == (self.lane == "setup")
        return self.on in ("case", function) and self.on != "job" and not function.startswith(ACTION_PREFIX)

    def record(self) -> ActionRecord:
        return ActionRecord(
            name=self.name,
            title=self.title,
            description=self.description,
            on=self.on,
            mutating=self.mutating,
            lane=self.lane,
            form_schema=self.form.schema if self.form else None,
        )
