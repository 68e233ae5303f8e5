"""Keep runner processes going beside `casework serve`, for as long as it runs."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

log = logging.getLogger(__name__)

_RESTART_SECONDS = 2


@contextlib.contextmanager
def child_runners(count: int, arguments: Sequence[str]) -> Iterator[None]:
    """Run `casework runner` with these arguments `count` times, and start each again if it ends.

    At the end of the block they drain, and this waits for them.
    """
    command = [sys.executable, "-m", "casework", "runner", *arguments, "--until-input-ends"]
    # Only we can write to this pipe, so it also closes if we are killed.
    theirs, ours = os.pipe()
    is_closing = threading.Event()

    def keep_one_running() -> None:
        while not is_closing.is_set():
            status = subprocess.call(command, stdin=theirs, start_new_session=True)
            if not is_closing.wait(_RESTART_SECONDS):
                log.warning("A runner has ended with the status %s, and is started again.", status)

    threads = [threading.Thread(target=keep_one_running, daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_closing.set()
        os.close(ours)
        for thread in threads:
            thread.join()
        os.close(theirs)


def stop_when_input_ends() -> None:
    """Shut this process down, as on SIGTERM, once its standard input is closed."""
    lifeline = os.dup(0)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)  # Agents' code that reads its input must not wait on the pipe.

    def watch() -> None:
        os.read(lifeline, 1)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch, name="casework-lifeline", daemon=True).start()
