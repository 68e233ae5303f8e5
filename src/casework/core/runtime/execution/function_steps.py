"""A step that runs a function."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any, NamedTuple

from casework.core.ledger.rows import StepRow
from casework.core.model import limits
from casework.core.model.arguments import by_name
from casework.core.model.costs import MaxCost
from casework.core.model.errors import AgentError
from casework.core.model.money import Amount, to_nanos
from casework.core.model.text import clean_title
from casework.core.runtime.execution.attempt_state import AttemptState
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.step_executor import StepExecutor
from casework.core.runtime.execution.thread_pool import in_thread
from casework.core.runtime.values import options
from casework.core.runtime.values.codec import Codec, result_codec
from casework.core.runtime.values.options import Duration


class StepOptions(NamedTuple):
    """The options of a step or a tool, checked."""

    effect: str | None
    retries: int
    timeout: int | None
    once: bool
    max_cost: MaxCost

    @classmethod
    def of(
        cls, effect: str | None, retries: int, timeout: Duration | None, once: bool, estimate: Amount | None
    ) -> "StepOptions":
        if (effect, retries, timeout, once, estimate) == (None, 0, None, False, None):
            return _DEFAULT_OPTIONS
        return cls(
            None if effect is None else clean_title(effect),
            options.whole("retries", retries, 0, limits.RETRIES),
            None if timeout is None else options.microseconds("timeout", timeout),
            once,
            MaxCost(None if estimate is None else to_nanos(estimate)),
        )


_DEFAULT_OPTIONS = StepOptions(None, 0, None, False, MaxCost(None))


@dataclass(slots=True)
class FunctionStep(StepExecutor):
    max_cost: MaxCost
    function: Callable[..., Any]
    args: tuple[Any, ...]
    undo: Callable[[Any], Any] | None = None
    _codec: Codec | None = None

    @property
    def has_undo(self) -> bool:
        return self.undo is not None

    def undo_step(self, run: Pass, name: Name, result: Any) -> StepExecutor:
        assert self.undo is not None
        return FunctionStep(run, name, "", *undo_options(self), self.undo, (result,))

    def codec(self) -> Codec:
        self._codec = self._codec or result_codec(self.subject, self.function)
        return self._codec

    def arguments(self) -> dict[str, Any]:
        return by_name(self.function, self.args)

    def once_name(self) -> str | None:
        function = self.function
        while isinstance(function, functools.partial):
            function = function.func
        return getattr(function, "__qualname__", type(function).__qualname__) if self.once else None

    async def prepare(self, step: StepRow) -> MaxCost:
        self.codec()  # A result that could never be stored is found before the function has its effect.
        return self.max_cost

    def invoke(self, attempt_state: AttemptState) -> Awaitable[Any]:
        return call_function(self.function, *self.args)


def undo_options(step: StepExecutor) -> StepOptions:
    """Return the options of a step's undo. Its estimate of zero lets it pass a budget that is spent."""
    return StepOptions("undo", step.retries, step.timeout, step.once, MaxCost(0))


async def call_function(function: Callable[..., Any], *args: Any) -> Any:
    """Call an agent's function. A plain one runs on a thread."""
    if _is_async(function):
        return await function(*args)
    value = await in_thread(function, *args)
    return await value if inspect.isawaitable(value) else value


def _is_async(function: Callable[..., Any]) -> bool:
    if type(function) is FunctionType:  # This is the usual case, and `inspect` is slow to find it.
        return bool(function.__code__.co_flags & inspect.CO_COROUTINE)
    return inspect.iscoroutinefunction(function)


def check_function(title: str, function: object) -> None:
    if not callable(function):
        if inspect.iscoroutine(function):
            function.close()
        raise AgentError(
            f"The step {title!r} needs a function, not a {type(function).__name__}. "
            "Write step(title, function, argument), without calling the function."
        )


def check_undo(title: str, undo: object, *, is_in_case: bool) -> None:
    """Find a mistake in an undo now, before its step has an effect."""
    if not is_in_case:
        raise AgentError(f"{title!r} has an undo, which only a step of a case can have. Move it into a case.")
    if not callable(undo):
        raise AgentError(
            f"The undo of {title!r} must be a function. Write undo=function, without calling it."
        )
    try:
        inspect.signature(undo).bind(None)
    except TypeError:
        raise AgentError(f"The undo of {title!r} must take one argument, the step's result.") from None
    except ValueError:
        pass  # Some built-in functions do not say what they take.
