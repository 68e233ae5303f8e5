"""Define what the code of a job and the code of a case can both do, such as steps and model calls."""

from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, TypeVarTuple, Unpack, overload

from casework.core.model import ids, limits
from casework.core.model.errors import AgentError
from casework.core.model.money import Amount
from casework.core.runtime.api.knowledge import Knowledge, Passage
from casework.core.runtime.api.model_calls import CallOptions, Prompt, call_model
from casework.core.runtime.execution import after_undo, once_steps
from casework.core.runtime.execution.function_steps import (
    FunctionStep,
    StepOptions,
    check_function,
    check_undo,
)
from casework.core.runtime.execution.names import Key
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.values import options
from casework.core.runtime.values.digests import digest_call
from casework.core.runtime.values.metadata import watched_metadata
from casework.core.runtime.values.options import Duration

T = TypeVar("T")
Args = TypeVarTuple("Args")


@dataclass(frozen=True)
class Mission:
    """The business goal that a job belongs to."""

    id: str
    name: str
    metadata: dict[str, Any]


class BaseContext:
    def __init__(self, run: Pass) -> None:
        self._run = run

    @property
    def title(self) -> str:
        return self._run.claim.title

    @property
    def mission(self) -> Mission:
        """Return the mission as it was when this pass, or the latest step in it, began."""
        run, mission = self._run, self._run.claim.mission
        name, metadata = mission.name, mission.metadata
        if (rulebook := run.gate.known(mission.id)) is not None and rulebook.revision > mission.policy:
            name, metadata = rulebook.mission_name, rulebook.mission_metadata
        return Mission(mission.id, name, watched_metadata(metadata, "mission.metadata", run.warn))

    @property
    def settings(self) -> Any:
        """Return the agent's settings for this mission, as they were when the pass began."""
        return self._run.settings.filled

    @overload
    def step(
        self,
        title: str,
        fn: Callable[[*Args], Awaitable[T]],
        *args: *Args,
        key: Key | None = None,
        effect: str | None = None,
        retries: int = 0,
        timeout: Duration | None = None,
        once: bool = False,
        estimate: Amount | None = None,
        undo: Callable[[T], object] | None = None,
    ) -> Coroutine[Any, Any, T]: ...

    @overload
    def step(
        self,
        title: str,
        fn: Callable[[*Args], T],
        *args: *Args,
        key: Key | None = None,
        effect: str | None = None,
        retries: int = 0,
        timeout: Duration | None = None,
        once: bool = False,
        estimate: Amount | None = None,
        undo: Callable[[T], object] | None = None,
    ) -> Coroutine[Any, Any, T]: ...

    def step(
        self,
        title: str,
        fn: Callable[[*Args], Any],
        *args: *Args,
        key: Key | None = None,
        effect: str | None = None,
        retries: int = 0,
        timeout: Duration | None = None,
        once: bool = False,
        estimate: Amount | None = None,
        undo: Callable[[Any], object] | None = None,
    ) -> Coroutine[Any, Any, Any]:
        """Run `fn(*args)` and record it. Later passes get the recorded result or error.

        The result comes back as `fn`'s annotated type. A plain function runs on a thread.

        - `key` names the step in place of its title and occurrence.
        - `effect` labels what it does to the outside world, such as "send_email".
        - `retries` is how many more attempts follow an exception, and `timeout` limits each attempt.
        - With `once`, a step that was cut off or timed out is not repeated: a person says if it happened.
        - `estimate` is the most dollars that one attempt costs. Budgets reserve it before the attempt.
        - `undo` is called with the result, as a step of its own, if the case later fails or is stopped.
        """
        run, title = self._run, options.title(title)
        check_function(title, fn)
        if undo is not None:
            check_undo(title, undo, is_in_case=not ids.is_root(run.claim.lease.case_id))
        step_options = StepOptions.of(effect, retries, timeout, once, estimate)
        step = FunctionStep(
            run, run.name("step", title, key), digest_call(fn, args), *step_options, fn, args, undo
        )
        if (outdated := after_undo.outdated_record(step)) is not None:
            return run.call(step.name, None, partial(after_undo.replace, step, outdated))
        record = run.find(step.name, step.digest, may_renew=not once)
        work = partial(once_steps.begin, step) if once and record is None else partial(step.result, record)
        return run.call(step.name, record, work)

    @overload
    def llm(
        self, title: str, prompt: Prompt, *, output: type[T], **how: Unpack[CallOptions]
    ) -> Coroutine[Any, Any, T]: ...

    @overload
    def llm(self, title: str, prompt: Prompt, **how: Unpack[CallOptions]) -> Coroutine[Any, Any, str]: ...

    def llm(
        self, title: str, prompt: Prompt, *, output: Any = str, **how: Unpack[CallOptions]
    ) -> Coroutine[Any, Any, Any]:
        """Ask a model, and give its text or its answer as a validated `output`. Raises `ModelError`.

        The prompt is a text, or a list of texts and files.
        Each call of the model is a step, and so is each call that it makes of one of the `tools`.
        """
        return call_model(self._run, options.title(title), prompt, output, how)

    def search(
        self, title: str, query: str, limit: int = 5, *, key: Key | None = None
    ) -> Coroutine[Any, Any, list[Passage]]:
        """Search the mission's knowledge, as a step, and give the best passages."""
        run = self._run
        if not isinstance(query, str):
            raise AgentError(f"The query of {title!r} must be text, not {query!r:.80}.")

        async def search(query: str, limit: int) -> list[Passage]:
            return await run.ledger.extensions.one(Knowledge).search(run, query, limit)

        limit = options.whole("limit", limit, 1, limits.PASSAGES_FOUND)
        return self.step(title, search, query, limit, key=key, retries=2, estimate=0)
