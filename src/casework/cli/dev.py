"""`casework dev`."""

import contextlib
import os
import sys
import threading
import time
import webbrowser
from pathlib import Path
from typing import NoReturn

from casework.cli.hosting import hosted
from casework.cli.terminal import err, has_person, out
from casework.model.status import ENDED, OPEN, Status
from casework.server.folder import Address, DataFolder


def serve(
    project: Path, data: DataFolder, host: str, port: int | None, *, browser: bool, demo: str | None
) -> int:
    with (
        contextlib.suppress(KeyboardInterrupt),
        hosted(project, data, host, port, engine=True, lasting=True) as address,
    ):
        attended = has_person() and out.file.isatty()
        if demo is not None:
            return _demonstrate(address, demo, attended=attended, browser=browser)
        _announce(address, "/", browser=browser and attended)
        wait_for_a_signal()
    return 0


def wait_for_a_signal() -> NoReturn:
    """In slices: a signal that comes just before a wait, or goes to another thread, does not end it."""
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


def _demonstrate(address: Address, agent: str, *, attended: bool, browser: bool) -> int:
    from casework.cli.client import Client
    from casework.cli.following import watch
    from casework.cli.summary import summarise

    client = Client(lambda: address)
    recent = client.get("/jobs", {"agent": agent})["items"]
    job = next((job for job in recent if job["status"] in OPEN and not job["draft"]), None)
    going_on = job is not None
    job = job or client.post("/jobs", {"agent": agent, "draft": False})
    _announce(address, f"/jobs/{job['id']}", browser=browser and attended)
    out.print(f"{'Going on with' if going_on else 'Started'} job {job['id']} of {agent}.")
    job = watch(client, job["id"], until=(Status.AWAITING, *ENDED))
    summarise(client, job)
    if not attended:
        if job["status"] == Status.AWAITING:
            out.print("The job is saved. Run this again in a terminal, and answer in the browser.")
        return 0 if job["status"] in (Status.AWAITING, Status.COMPLETED) else 1
    if job["status"] == Status.AWAITING:
        err.print("Answer in the browser. You can kill this process and start it again at any time.")
        summarise(client, watch(client, job["id"], until=ENDED))
    err.print("The console is still open. Press Ctrl-C to stop.")
    wait_for_a_signal()
