"""`Case`: what a case function is given."""

from collections.abc import Coroutine, Mapping
from functools import partial
from typing import Any, TypeVar, overload

from pydantic import BaseModel

from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.context import BaseContext
from casework.core.runtime.execution import delegation, waits
from casework.core.runtime.execution.names import Key
from casework.core.runtime.project.definition import slug_of
from casework.core.runtime.values import options
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.metadata import watched_metadata
from casework.core.runtime.values.options import Duration

M = TypeVar("M", bound=BaseModel)


class Case(BaseContext):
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
        return self.wait(
            "ask",
            title,
            key=key,
            form=form,
            show=show,
            document=document,
            assignee=assignee,
            due=due,
            timeout=timeout,
            default=default,
        )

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
        return self.wait("event", title, key=key, event=event, form=form, timeout=timeout, default=default)

    def sleep(self, title: str, seconds: Duration, *, key: Key | None = None) -> Coroutine[Any, Any, None]:
        """Wait, holding nothing. The time counts from the first pass that gets here."""
        return self.wait("sleep", title, key=key, seconds=seconds)

    def wait(
        self, kind: str, title: str, /, *, key: Key | None = None, **given: Any
    ) -> Coroutine[Any, Any, Any]:
        """Wait for something of a named kind. `ask`, `wait_for` and `sleep` are the typed forms of this."""
        return waits.begin_wait(self._run, kind, title, key, given)

    def delegate(
        self, title: str, agent: Agent | str, input: Any, *, key: Key | None = None
    ) -> Coroutine[Any, Any, Any]:
        """Start a job of another agent in this mission, and wait for its result.

        Its cost counts as this step's. If it fails or is stopped, this raises `DelegationFailed`.
        """
        run = self._run
        name = run.name("delegate", options.title(title), key)
        fingerprint = digest(slug_of(agent), input)
        step = run.find(name, fingerprint)
        return run.call(name, step, partial(delegation.delegate, run, name, fingerprint, step, agent, input))
