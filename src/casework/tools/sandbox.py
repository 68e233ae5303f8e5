"""Run Python that nobody vouches for: in Monty, in a process of its own, with no network."""

import asyncio
import os
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from casework.core.model import limits
from casework.core.model.text import clean
from casework.core.model.tool_failure import ToolFailed
from casework.tools.tool import Values

if TYPE_CHECKING:
    from pydantic_monty import MountDir


_AT_ONCE = max(4, os.cpu_count() or 0)
_turns: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = weakref.WeakKeyDictionary()


async def run_code(
    code: str,
    inputs: Values,
    seconds: float,
    memory: int,
    write: Callable[[str], None],
    mount: "MountDir | None" = None,
) -> Any:
    """Run code and return the value of its last line.

    `write` is given what it prints. It has no file but those of `mount`.
    """
    from pydantic_monty import AsyncMonty, MontyError, ResourceLimits

    bounds = ResourceLimits(max_feed_duration_secs=seconds, max_memory=memory, max_total_sleep_secs=0)
    async with (
        _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_AT_ONCE)),
        AsyncMonty(max_processes=1, request_timeout=seconds + 2) as pool,
        pool.checkout(script_name="code", limits=bounds) as session,
    ):
        try:
            return await session.feed_run(
                code, inputs=inputs, mount=mount, print_callback=lambda _, text: write(text)
            )
        except MontyError as error:
            raise ToolFailed(_explain(error, seconds, memory, mount is not None)) from None


def _explain(error: Any, seconds: float, memory: int, has_files: bool) -> str:
    cause = error.exception()
    if isinstance(cause, TimeoutError) or getattr(error, "timed_out", False):
        return (
            f"The code ran or slept longer than it may, which is {seconds:g} s. Raise `seconds`, or do less."
        )
    if isinstance(cause, MemoryError):
        return f"The code needs more than {limits.in_units(memory)} of memory. Raise `megabytes`, or do less."
    frames = error.traceback() if hasattr(error, "traceback") else []
    where = f" in its line {frames[-1].line}" if frames else ""
    lacks = isinstance(cause, ImportError | NotImplementedError | PermissionError)
    advice = (
        f" The sandbox has a part of Python, and no {'other ' * has_files}files or network." if lacks else ""
    )
    return clean(f"The code failed{where} with {error}", limits.ERROR_CHARS) + advice
