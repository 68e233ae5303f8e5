"""`casework serve` and `casework runner`."""

import contextlib
import logging
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from casework.app.data_folder import DataFolder
from casework.cli.child_runners import child_runners
from casework.cli.dev import wait_for_a_signal
from casework.cli.hosting import check_project, collect_garbage_less_often, listen, on_thread
from casework.cli.terminal import show_logs

log = logging.getLogger(__name__)

_TO_CLOSE = 15
"""A process gets this many seconds to close after its steps have ended."""


def serve(project: Path, data: DataFolder, host: str, port: int, runners: int) -> None:
    """Run a web server, and `runners` processes that run jobs, until a signal comes."""
    with _listening(project, data, host, port) as listener:
        from casework.app import cluster
        from casework.app.project import ProjectLoader

        with (
            on_thread(
                cluster.web_server(ProjectLoader(project).load(), data, listener), _TO_CLOSE
            ) as address,
            child_runners(runners, [str(project), "--data", str(data.path), "--host", host]),
        ):
            log.info("The web server is ready at %s", address.url)
            wait_for_a_signal()


def run_jobs(project: Path, data: DataFolder, host: str, port: int, url: str | None, drain: float) -> None:
    """Run a runner until a signal comes."""
    with _listening(project, data, host, port) as listener:
        from casework.app import cluster
        from casework.app.project import ProjectLoader

        runner = cluster.runner(ProjectLoader(project).load(), data, listener, url, drain)
        with on_thread(runner, drain + _TO_CLOSE) as address:
            log.info("The runner is ready at %s", address.url)
            wait_for_a_signal()


@contextlib.contextmanager
def _listening(project: Path, data: DataFolder, host: str, port: int) -> Iterator[socket.socket]:
    show_logs()
    check_project(project)
    data.make()
    collect_garbage_less_often()
    with (
        contextlib.suppress(KeyboardInterrupt),
        listen(host, port) as listener,
        contextlib.redirect_stdout(sys.stderr),
    ):
        yield listener
