"""Run parsers in processes that stay for the next file.

A file from outside can crash a parser, hang it or use up its memory. Only the worker then ends.
"""

import contextlib
import multiprocessing
import os
import pkgutil
import queue
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, UnreadableFile

_MEMORY_BYTES = 4_096 * limits.MIB

_free_places = threading.BoundedSemaphore(min(os.cpu_count() or 1, 4))
_idle: "queue.LifoQueue[_Worker]" = queue.LifoQueue()


def run(name: str, function: str, *args: Any) -> list[Any]:
    """Return what a generator of this package yields in a worker, or raise `UnreadableFile`. This blocks.

    `function` is written as MODULE:NAME, so that only the worker imports the parsers. Each item has a time
    limit of its own. `name` is the file's name, for messages.
    """
    with _free_places:
        worker = _take_worker()
        try:
            items, fault = worker.call(function, args)
        except TimeoutError:
            worker.end()
            raise UnreadableFile(
                f"{name} could not be read within {limits.READING_SECONDS} s. Try a part of it."
            ) from None
        except (EOFError, OSError):
            worker.end()
            raise UnreadableFile(f"{name} cannot be read. It is too large or damaged.") from None
        _idle.put(worker)
    if fault is not None:
        raise UnreadableFile(f"{name} cannot be read. {fault}")
    return items


class _Worker:
    def __init__(self) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def call(self, function: str, args: tuple[Any, ...]) -> tuple[list[Any], str | None]:
        """Return the items, and why the file cannot be read if it cannot."""
        self._pipe.send((function, args))
        items: list[Any] = []
        while self._pipe.poll(limits.READING_SECONDS):
            is_last, value = self._pipe.recv()
            if is_last:
                return items, value
            items.append(value)
        raise TimeoutError

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self._pipe.close()


def _take_worker() -> _Worker:
    with contextlib.suppress(queue.Empty):
        while (worker := _idle.get_nowait()).process.poll() is not None:
            worker.end()
        return worker
    return _Worker()


def _answers(function: str, args: tuple[Any, ...]) -> Iterator[tuple[bool, Any]]:
    try:
        for item in pkgutil.resolve_name(f"{__package__}.{function}")(*args):
            yield False, item
    except CaseworkError as error:
        yield True, str(error)
    except Exception as error:
        yield True, f"It is damaged, too large or has a password ({type(error).__name__})."
    else:
        yield True, None


def _serve(pipe: Connection) -> None:
    """Answer calls until the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches this process too, and its step may go on.
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    with contextlib.suppress(EOFError, OSError):
        while True:
            call = pipe.recv()
            signal.alarm(limits.READING_SECONDS + 5)  # This ends a parser that hangs after the parent died.
            for answer in _answers(*call):
                pipe.send(answer)
                signal.alarm(limits.READING_SECONDS + 5)
            signal.alarm(0)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
