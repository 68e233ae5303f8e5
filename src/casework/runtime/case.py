"""`Case`: what a case function is given."""

from collections.abc import Coroutine, Mapping
from functools import partial
from typing import Any, TypeVar, overload

from pydantic import BaseModel

from casework.model.errors import AgentError
from casework.model.text import clean_title
from casework.runtime import options, waits
from casework.runtime.agent import Agent
from casework.runtime.digests import digest
from casework.runtime.events import EventWait
from casework.runtime.forms import form_for
from casework.runtime.metadata import watched_metadata
from casework.runtime.names import Key
from casework.runtime.options import Duration
from casework.runtime.questions import Question
from casework.runtime.scope import Scope

M = TypeVar("M", bound=BaseModel)


class Case(Scope):
    """One business item in a job. Code outside its steps runs again in each pass."""

    @property
    def id(self) -> str:
        return self._run.claim.lease.case_id

    @property
    def job_id(self) -> str:
        return self._run.claim.job.id

    @property
    def lane(self) -> str:
        return self._run.claim.lane

    @property
    def metadata(self) -> dict[str, Any]:
        """Return a copy of what the job gave the case. Changing it stores nothing, and gives a warning."""
        return watched_metadata(self._run.claim.metadata, "case.metadata", self._run.warn)

    def ask(
        self,
        title: str,
        form: type[M],
        *,
        show: Any = None,
        document: str | None = None,
        assignee: str | None = None,
        due: Duration | None = None,
        timeout: Duration | None = None,
        default: M | Mapping[str, Any] | None = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, M]:
        """Wait for a person to fill in `form`, with `show` and the output `document` beside it.

        `assignee` is a person's email address, and `due` is when the inbox calls the question late.
        After `timeout` the answer is `default`, or without one the step fails with `TimeoutError`.
        """
        run, title = self._run, options.title(title)
        _check_form(title, form)
        question = Question(
            run,
            run.name("ask", title, key),
            digest(show),
            form,
            show,
            None if assignee is None else clean_title(assignee).lower(),
            None if timeout is None else options.microseconds("timeout", timeout),
            self._default(title, form, default),
            None if due is None else options.microseconds("due", due),
            document,
        )
        step = run.find(question.name, question.digest)
        return run.call(question.name, step, partial(question.answer, step))

    @overload
    def wait_for(
        self,
        title: str,
        event: str,
        form: type[M],
        *,
        timeout: Duration | None = None,
        default: M | Mapping[str, Any] | None = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, M]: ...

    @overload
    def wait_for(
        self,
        title: str,
        event: str,
        *,
        timeout: Duration | None = None,
        default: Any = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, Any]: ...

    def wait_for(
        self,
        title: str,
        event: str,
        form: type[BaseModel] | None = None,
        *,
        timeout: Duration | None = None,
        default: Any = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, Any]:
        """Wait for an outside event of this name, and give its data: as `form`, or as plain JSON.

        One that was sent to the case or its job before this call counts too. `timeout` is as for `ask`.
        """
        run, title = self._run, options.title(title)
        if not isinstance(event, str) or not event or event != clean_title(event):
            raise AgentError(f"The event of {title!r} needs a name of one short line, not {event!r}.")
        if form is not None:
            _check_form(title, form)
        wait = EventWait(
            run,
            run.name("event", title, key),
            digest(event),
            event,
            form,
            None if timeout is None else options.microseconds("timeout", timeout),
            self._default(title, form or Any, default),
        )
        step = run.find(wait.name, wait.digest)
        return run.call(wait.name, step, partial(wait.data, step))

    def sleep(self, title: str, seconds: Duration, *, key: Key | None = None) -> Coroutine[Any, Any, None]:
        """Wait, holding nothing. The time counts from the first pass that gets here."""
        run, duration = self._run, options.microseconds("seconds", seconds)
        name = run.name("sleep", options.title(title), key)
        step = run.find(name, "")
        return run.call(name, step, partial(waits.sleep, run, name, step, duration))

    def delegate(
        self, title: str, agent: Agent | str, input: Any, *, key: Key | None = None
    ) -> Coroutine[Any, Any, Any]:
        """Start a job of another agent in this mission, and wait for its result.

        Its cost counts as this step's. If it fails or is stopped, this raises `DelegationFailed`.
        """
        run = self._run
        name = run.name("delegate", options.title(title), key)
        fingerprint = digest(agent.slug if isinstance(agent, Agent) else agent, input)
        step = run.find(name, fingerprint)
        return run.call(name, step, partial(waits.delegate, run, name, fingerprint, step, agent, input))

    def _default(self, title: str, form: Any, default: Any) -> str | None:
        if default is None:
            return None
        return self._run.mask.json(form_for(form).accept(f"The default of {title!r}", default))


def _check_form(title: str, form: object) -> None:
    if not (isinstance(form, type) and issubclass(form, BaseModel)):
        raise AgentError(f"{title!r} needs a Pydantic model class as its form, not {form!r}.")
