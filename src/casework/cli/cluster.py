"""`casework serve` and `casework runner`."""

import contextlib
import logging
import sys
from pathlib import Path

from casework.app.data_folder import DataFolder
from casework.cli.dev import wait_for_a_signal
from casework.cli.hosting import check_project, listen, on_thread
from casework.cli.terminal import show_logs

log = logging.getLogger(__name__)

_TO_CLOSE = 15
"""A process gets this many seconds to close after its steps have ended."""


def serve(
    project: Path, data: DataFolder, host: str, port: int, url: str | None, drain: float | None
) -> None:
    """Run a web server, or with `drain` a runner, until a signal comes."""
    show_logs()
    check_project(project)
    data.make()
    with (
        contextlib.suppress(KeyboardInterrupt),
        listen(host, port) as listener,
        contextlib.redirect_stdout(sys.stderr),
    ):
        from casework.app import cluster
        from casework.app.project import ProjectLoader

        loaded = ProjectLoader(project).load()
        half = (
            cluster.web_server(loaded, data, listener)
            if drain is None
            else cluster.runner(loaded, data, listener, url, drain)
        )
        with on_thread(half, (drain or 0) + _TO_CLOSE) as address:
            log.info("The %s is ready at %s", "web server" if drain is None else "runner", address.url)
            wait_for_a_signal()
