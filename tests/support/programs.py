"""Finding the programs that the tests need. Run as a script, it gets what it can and names the rest."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from casework.engine.binary import find_server
from casework.model.errors import SetupError

ADVICE = {
    "Restate": "no Restate server: run scripts/test with a network, or set CASEWORK_RESTATE_SERVER",
    "PostgreSQL": "no PostgreSQL server: install postgresql with apt or brew, or put initdb on PATH",
    "Chromium": "no Chromium: install chromium with apt or playwright, or name it in CHROMIUM",
}

restate = find_server


def postgres():
    """The folder of its programs."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    usual = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
    return max((path.parent for folder in usual for path in Path("/").glob(f"{folder}/initdb")), default=None)


def chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
    return own if Path(own).exists() else None


def main():
    from casework.cli.hosting import restate_server

    try:
        restate_server()
    except SetupError as error:
        print(error, file=sys.stderr)
    if not chromium():
        print("Fetching Chromium for the console's tests.", file=sys.stderr)
        subprocess.run(
            [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], capture_output=True
        )
    for name, find in (("Restate", restate), ("PostgreSQL", postgres), ("Chromium", chromium)):
        if not find():
            print(f"The tests that need {name} will be skipped. There is {ADVICE[name]}.", file=sys.stderr)


if __name__ == "__main__":
    main()
