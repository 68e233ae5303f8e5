"""`casework dev`."""

import contextlib
import os
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from casework.app.data_folder import Address, DataFolder
from casework.cli.hosting import hosted
from casework.cli.terminal import err, has_person, out
from casework.core.model.status import ENDED, OPEN, Status

_SECONDS_TO_SIGN_IN = 45


def serve(
    project: Path,
    data: DataFolder,
    host: str,
    port: int | None,
    *,
    browser: bool,
    demo: str | None,
    keep_open: bool | None,
) -> int:
    with (
        contextlib.suppress(KeyboardInterrupt),
        hosted(project, data, host, port, engine=True, lasting=True) as address,
    ):
        attended = has_person() and out.file.isatty()
        if demo is not None:
            return _demonstrate(
                address,
                demo,
                browser=browser and attended,
                keep_open=attended or None if keep_open is None else keep_open,
            )
        _announce(address, "/", browser=browser and attended)
        wait_for_a_signal()
    return 0


def wait_for_a_signal() -> NoReturn:
    """Sleep until a signal interrupts.

    It sleeps in slices, since a signal that comes just before a sleep, or goes to another thread, does not
    end it.
    """
    while True:
        time.sleep(0.5)


def _announce(address: Address, page: str, *, browser: bool) -> None:
    out.print(f"Casework is ready at {address.url}", style="bold")
    if os.environ.get("CASEWORK_TOKEN"):
        out.print("Sign in with the token in CASEWORK_TOKEN.")
    else:
        out.print(f"Sign in: {address.sign_in_link(page)}")
    # Without a display, `webbrowser` may start a text browser in this very terminal.
    if browser and (sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
        threading.Thread(target=webbrowser.open, args=[address.sign_in_link(page)], daemon=True).start()


def _demonstrate(address: Address, agent: str, *, browser: bool, keep_open: bool | None) -> int:
    from casework.cli.client import Client
    from casework.cli.following import watch
    from casework.cli.summary import summarise

    client = Client(lambda: address)
    recent = [job for job in client.get("/jobs", {"agent": agent})["items"] if not job["draft"]]
    earlier = next((job for job in recent if job["status"] in OPEN), recent[0] if recent else None)
    job = earlier or client.post("/jobs", {"agent": agent, "draft": False})
    newest_entry = client.get("/audit", {"limit": 1})["items"]
    _announce(address, f"/jobs/{job['id']}", browser=browser)
    if earlier and earlier["status"] in ENDED:
        out.print(f"The job {job['id']} of {agent} has ended. For another, choose Run again on its page.")
    else:
        out.print(f"{'Going on with' if earlier else 'Started'} job {job['id']} of {agent}.")
    job = watch(client, job["id"], until=(Status.AWAITING, *ENDED))
    summarise(client, job)
    if keep_open is None:
        # Without a terminal this may be a script, which has always been able to wait for the exit.
        out.print(f"Sign in within {_SECONDS_TO_SIGN_IN} s to keep the console open, or pass --keep-open.")
        keep_open = _comes_true(lambda: client.get("/audit", {"limit": 1})["items"] != newest_entry)
    if not keep_open:
        if job["status"] == Status.AWAITING:
            out.print("The job is saved. Run this again, and answer in the browser.")
        return 0 if job["status"] in (Status.AWAITING, Status.COMPLETED) else 1
    if job["status"] == Status.AWAITING:
        err.print("Answer in the browser. You can kill this process and start it again at any time.")
        summarise(client, watch(client, job["id"], until=ENDED))
    err.print("The console is still open. Press Ctrl-C to stop.")
    wait_for_a_signal()


def _comes_true(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _SECONDS_TO_SIGN_IN
    while not (is_true := condition()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return is_true
