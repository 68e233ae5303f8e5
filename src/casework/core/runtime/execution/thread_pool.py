"""Threads for plain functions: as many as are needed, so that none waits for another."""

import asyncio
import contextlib
import contextvars
import ctypes
import queue
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

_KEPT_IDLE = 128
_idle: list["Thread"] = []


class Interrupted(BaseException):
    """This is raised inside a plain function whose step was stopped or ran out of time."""


class Thread:
    """Runs one call at a time. It is a daemon, so a call that never returns cannot hold up an exit."""

    def __init__(self) -> None:
        self.retired = False
        self._calls: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="casework-step", daemon=True)
        self._thread.start()

    async def call(self, function: Callable[..., T], *args: Any) -> T:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()
        outcome: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

        def run() -> None:
            try:
                pair = context.run(function, *args), None
            except BaseException as error:
                loop.call_soon_threadsafe(_resolve, outcome, (None, error))
            else:
                loop.call_soon_threadsafe(_resolve, outcome, pair)

        self._calls.put(run)
        try:
            value, error = await outcome
        except asyncio.CancelledError:
            self._interrupt()
            raise
        if error is not None:
            # A coroutine cannot pass on a StopIteration.
            raise (
                RuntimeError("The function raised StopIteration.")
                if isinstance(error, StopIteration)
                else error
            )
        result: T = value
        return result

    def retire(self) -> None:
        self.retired = True
        self._calls.put(None)

    def _interrupt(self) -> None:
        """Raise `Interrupted` in the thread at its next line of Python.

        A blocking system call finishes first.
        """
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(Interrupted)
        )
        self.retire()

    def _work(self) -> None:
        # `RuntimeError` means that the event loop has closed.
        with contextlib.suppress(Interrupted, RuntimeError):
            while (run := self._calls.get()) and not self.retired:
                run()
                del run


def _resolve(future: asyncio.Future[T], value: T) -> None:
    if not future.done():
        future.set_result(value)


@contextlib.contextmanager
def borrowed_thread() -> Iterator[Thread]:
    try:
        thread = _idle.pop()
    except IndexError:
        thread = Thread()
    try:
        yield thread
    finally:
        if thread.retired or len(_idle) >= _KEPT_IDLE:
            thread.retire()
        else:
            _idle.append(thread)


async def in_thread(function: Callable[..., T], *args: Any) -> T:
    with borrowed_thread() as thread:
        return await thread.call(function, *args)
