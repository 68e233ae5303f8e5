"""Notice the asyncio timers that an agent's code sets outside its steps.

`asyncio.timeout`, `wait_for`, `wait` and `sleep`, and AnyIO's cancel scopes, all end in the event loop's
`call_later` or `call_at`. Those two methods are wrapped, so that a pass can record such a timer and fire it
at the same point in every later pass. Timers that any other code sets go straight to the loop.
"""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

Callback = Callable[[], object]
TimerFactory = Callable[[float, str, Callback], Any]
"""This takes the seconds, the kind of timer and its callback. It returns a handle, or None to decline."""

timer_factory: contextvars.ContextVar[TimerFactory | None] = contextvars.ContextVar(
    "timer_factory", default=None
)


def install(loop: asyncio.AbstractEventLoop) -> None:
    if "call_later" in vars(loop):
        return

    def wrap(original: Callable[..., Any], *, is_absolute: bool) -> Callable[..., Any]:
        def schedule(
            when: float, callback: Any, *args: Any, context: contextvars.Context | None = None
        ) -> Any:
            if (factory := timer_factory.get()) is None:
                return original(when, callback, *args, context=context)
            context = context or contextvars.copy_context()
            seconds = when - loop.time() if is_absolute else when
            kind = getattr(callback, "__qualname__", "")
            with unrecorded():
                handle = factory(seconds, kind, partial(_fire, loop, context, callback, args))
                return handle or original(when, callback, *args, context=context)

        return schedule

    vars(loop).update(
        call_later=wrap(loop.call_later, is_absolute=False), call_at=wrap(loop.call_at, is_absolute=True)
    )


@contextlib.contextmanager
def unrecorded() -> Iterator[None]:
    """Leave the timers in this block to the event loop. This is for Casework's own code."""
    token = timer_factory.set(None)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):  # The garbage collector closes a coroutine in another context.
            timer_factory.reset(token)


def _fire(loop: asyncio.AbstractEventLoop, context: contextvars.Context, callback: Any, args: Any) -> None:
    owner: Any = getattr(callback, "__self__", None)
    if type(owner).__name__ == "CancelScope" and type(owner).__module__.startswith("anyio."):
        # AnyIO compares its deadline with the clock again, and a later pass fires the timer before that time.
        callback, args = setattr, (owner, "deadline", loop.time())
    loop.call_soon(callback, *args, context=context)
