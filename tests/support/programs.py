"""Finding the programs that the tests need. Run as a script, it gets what it can and names the rest."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from casework.core.engine.binary import find_server
from casework.core.model.errors import SetupError

ADVICE = {
    "Restate": "no Restate server: run scripts/test with a network, or set CASEWORK_RESTATE_SERVER",
    "PostgreSQL": "no PostgreSQL server: install postgresql with apt or brew, or put initdb on PATH",
    "Chromium": "no Chromium: install chromium with apt or playwright, or name it in CHROMIUM",
    "Supervaizer": "no Python 3.12 or newer to install it with: put one on PATH, and run scripts/test again",
    "nginx": "no nginx: install it with apt or brew",
    "HAProxy": "no HAProxy: install it with apt or brew",
    "Dovecot": "no Dovecot 2.3: install dovecot-imapd with apt on Debian 12 or Ubuntu 24.04",
    "oidc-provider": "no npm to install it with: install Node.js 20 or newer, and run scripts/test again",
}

_NODE = Path(__file__).parents[2] / ".venv-node"
_SUPERVAIZER = Path(__file__).parents[2] / ".venv-supervaizer"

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


def supervaizer():
    """The Python of an environment of its own that has the package."""
    return _SUPERVAIZER / "bin/python" if (_SUPERVAIZER / "installed").exists() else None


def nginx():
    return shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def haproxy():
    return shutil.which("haproxy", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def dovecot():
    """The program, if it is version 2.3. Version 2.4 has another language for its settings."""
    found = shutil.which("dovecot", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    return found if found and subprocess.check_output([found, "--version"]).startswith(b"2.3") else None


def oidc_provider():
    """The folder from which Node.js finds the package."""
    return _NODE if (_NODE / "node_modules/oidc-provider").exists() and shutil.which("node") else None


def _install_oidc_provider():
    if npm := shutil.which("npm"):
        quietly = ["--silent", "--no-package-lock", "--no-audit", "--ignore-scripts"]
        subprocess.run([npm, "install", *quietly, "--prefix", _NODE, "oidc-provider@9.16.1"])


def _install_supervaizer():
    names = [sys.executable, *(shutil.which(f"python3.{minor}") for minor in (12, 13, 14))]
    names += Path.home().glob(".pyenv/versions/3.1[2-9]*/bin/python")
    for python in filter(None, names):
        if not subprocess.run(
            [python, "-c", "import sys; assert sys.version_info >= (3, 12)"], capture_output=True
        ).returncode:
            subprocess.run([python, "-m", "venv", "--clear", _SUPERVAIZER], check=True)
            pins = Path(__file__).with_name("supervaizer.txt")
            if not subprocess.run(
                [_SUPERVAIZER / "bin/pip", "install", "-q", "--disable-pip-version-check", "-r", pins]
            ).returncode:
                (_SUPERVAIZER / "installed").touch()
            return


def main():
    from casework.cli.hosting import restate_server

    installing = threading.Thread(target=lambda: supervaizer() or _install_supervaizer())
    installing.start()
    try:
        restate_server()
    except SetupError as error:
        print(error, file=sys.stderr)
    if not chromium():
        print("Fetching Chromium for the console's tests.", file=sys.stderr)
        subprocess.run(
            [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], capture_output=True
        )
    if not oidc_provider():
        _install_oidc_provider()
    installing.join()
    for name, find in zip(
        ADVICE,
        (restate, postgres, chromium, supervaizer, nginx, haproxy, dovecot, oidc_provider),
        strict=True,
    ):
        if not find():
            print(f"The tests that need {name} will be skipped. There is {ADVICE[name]}.", file=sys.stderr)


if __name__ == "__main__":
    main()
