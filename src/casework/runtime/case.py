"""`Case`: what a case function is given."""

import json
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from casework.model.errors import AgentError
from casework.model.text import clean_title
from casework.runtime import options, waits
from casework.runtime.agent import Agent
from casework.runtime.digests import digest
from casework.runtime.forms import form_for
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
        """A copy of what the job gave the case."""
        metadata: dict[str, Any] = json.loads(self._run.claim.metadata)
        return metadata

    def ask(
        self,
        title: str,
        form: type[M],
        *,
        show: Any = None,
        assignee: str | None = None,
        timeout: Duration | None = None,
        default: M | Mapping[str, Any] | None = None,
        key: Key | None = None,
    ) -> Coroutine[Any, Any, M]:
        """Wait for a person to fill in `form`, with `show` beside it.

        After `timeout` the answer is `default`, or without one the step fails with `TimeoutError`.
        """
        run, title = self._run, options.title(title)
        if not (isinstance(form, type) and issubclass(form, BaseModel)):
            raise AgentError(
                f"The question {title!r} needs a Pydantic model class as its form, not {form!r}."
            )
        question = Question(
            run,
            run.name("ask", title, key),
            digest(show),
            form,
            show,
            None if assignee is None else clean_title(assignee),
            None if timeout is None else options.microseconds("timeout", timeout),
            None if default is None else form_for(form).accept(f"The default of {title!r}", default),
        )
        return question.answer(run.find(question.name, question.digest))

    def sleep(self, title: str, seconds: Duration, *, key: Key | None = None) -> Coroutine[Any, Any, None]:
        """Wait, holding nothing. The time counts from the first pass that gets here."""
        run, duration = self._run, options.microseconds("seconds", seconds)
        name = run.name("sleep", options.title(title), key)
        return waits.sleep(run, name, run.find(name, ""), duration)

    def delegate(
        self, title: str, agent: Agent | str, input: Any, *, key: Key | None = None
    ) -> Coroutine[Any, Any, Any]:
        """Start a job of another agent in this mission, and wait for its result.

        Its cost counts as this step's. If it fails or is stopped, this raises `DelegationFailed`.
        """
        run = self._run
        name = run.name("delegate", options.title(title), key)
        fingerprint = digest(agent.slug if isinstance(agent, Agent) else agent, input)
        return waits.delegate(run, name, fingerprint, run.find(name, fingerprint), agent, input)
