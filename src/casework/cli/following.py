"""Watch a job's progress."""

import contextlib
import time
from collections.abc import Collection
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from casework.cli.client import Client
from casework.cli.debugging import before_each_stop
from casework.cli.terminal import err
from casework.core.model.money import cost_text
from casework.core.model.status import ENDED, Status
from casework.core.runtime.execution.debugger_stops import DEBUGGER

Job = dict[str, Any]

_REDRAW_SECONDS = 0.25
_LINE_SECONDS = 5
"""This says how often to print a line where there is no terminal to draw a bar on."""


def watch(client: Client, job_id: str, until: Collection[str]) -> Job:
    """Show a job's progress until its status is one of `until`."""
    text = TextColumn("{task.description}", markup=False)
    bar = Progress(
        SpinnerColumn(),
        BarColumn(),
        MofNCompleteColumn(),
        text,
        console=err,
        transient=True,
        disable=not err.is_terminal,
    )
    said, said_at = "", time.monotonic()
    task = bar.add_task("", total=None)
    with contextlib.ExitStack() as stack:
        before_each_stop.append(bar.stop)
        stack.callback(before_each_stop.remove, bar.stop)
        stack.callback(bar.stop)
        while (job := client.get(f"/jobs/{job_id}", {"wait": _REDRAW_SECONDS}))["status"] not in until:
            counts, line = job["counts"], progress_of(job)
            done = sum(counts[status] for status in ENDED)
            with DEBUGGER.terminal:
                bar.update(task, description=line, completed=done, total=sum(counts.values()) or None)
                bar.start()
                if not err.is_terminal and line != said and time.monotonic() > said_at + _LINE_SECONDS:
                    err.print(line)
                    said, said_at = line, time.monotonic()
            if job["status"] == Status.AWAITING:
                time.sleep(_REDRAW_SECONDS)
    found: Job = job
    return found


def counts_of(job: Job) -> str:
    return ", ".join(f"{number:,} {status}" for status, number in job["counts"].items() if number) or "none"


def progress_of(job: Job) -> str:
    return f"Cases: {counts_of(job)}. Cost: {cost_text(job['cost'], job['unpriced'])}."
