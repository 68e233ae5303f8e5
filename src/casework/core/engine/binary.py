"""Find the Restate server, or fetch it from its makers. Its licence is why it is never bundled."""

import hashlib
import logging
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from casework.core.model.errors import SetupError

log = logging.getLogger(__name__)

VERSION = "1.8.1"
RELEASES = "https://github.com/restatedev/restate/releases/download"

_NAME = "restate-server"
_BY_HAND = f"Install {_NAME} {VERSION} yourself, and put it on PATH or name it in CASEWORK_RESTATE_SERVER."
_NPM_SECONDS = 900

Report = Callable[[str, int, int | None], None]
"""This callback is given what is being done, the bytes so far, and the total if that is known."""


class Build(NamedTuple):
    npm: str
    target: str
    sha256: str
    """This is the SHA-256 of the program in the npm package."""


BUILDS = {
    ("Linux", "x86_64"): Build(
        "linux-x64",
        "x86_64-unknown-linux-musl",
        "50f37c08c61d5a50cc7f185934965cb7f5af28fd312b57d51edf8a4b03cc4d66",
    ),
    ("Linux", "aarch64"): Build(
        "linux-arm64",
        "aarch64-unknown-linux-musl",
        "1d9ca5c4f37fdfda4de9ffafc06924e5e5f4447d2fbc9eb5d2b5c67bd5368af9",
    ),
    ("Darwin", "x86_64"): Build(
        "darwin-x64",
        "x86_64-apple-darwin",
        "572672234b9978a90ab01e97b81f9f87e07eab7529561e0958e8a8517d4d46e7",
    ),
    ("Darwin", "arm64"): Build(
        "darwin-arm64",
        "aarch64-apple-darwin",
        "cbf529147aafbd97020d9819bff8518d50e9142b7953594fae0063eaa571988d",
    ),
}


def cached_path() -> Path:
    cache = os.environ.get("CASEWORK_CACHE") or user_cache_path("casework")
    return Path(cache).absolute() / f"restate-{VERSION}" / _NAME


def find_server() -> Path | None:
    """Look at the setting, then on PATH, then in our cache."""
    if setting := os.environ.get("CASEWORK_RESTATE_SERVER"):
        if not (found := shutil.which(setting)):
            raise SetupError(
                f"CASEWORK_RESTATE_SERVER is {setting!r}, which is not a program. Correct or unset it."
            )
        return Path(found).absolute()
    if found := shutil.which(_NAME):
        if _is_recent(found):
            return Path(found).absolute()
        log.warning("Passing over %s: Casework needs Restate %s or a later 1.x.", found, VERSION)
    return cached_path() if cached_path().exists() else None


def fetch_server(report: Report) -> Path:
    """Put the server in our cache, whole and checked or not at all."""
    build, path = BUILDS.get((platform.system(), platform.machine())), cached_path()
    if build is None:
        raise SetupError(
            f"Restate has no build for {platform.system()} on {platform.machine()}. "
            "Use Linux or macOS on x64 or arm64; on Windows, use WSL."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            program = (_from_npm if shutil.which("npm") else _from_github)(build, Path(scratch), report)
            program.chmod(0o755)
            return program.replace(path)
    except (OSError, tarfile.TarError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"Restate could not be fetched: {error}. {_BY_HAND}") from error


def _is_recent(program: str) -> bool:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    found = re.search(r" 1\.(\d+)\.", said.stdout)
    return found is not None and int(found[1]) >= int(VERSION.split(".")[1])


def _from_npm(build: Build, scratch: Path, report: Report) -> Path:
    package, downloads = f"@restatedev/{_NAME}-{build.npm}@{VERSION}", scratch / "downloads"
    # With a cache of its own, npm's download is a growing file that we can measure.
    command = ["npm", "pack", package, "--cache", str(downloads), "--loglevel=error", "--fetch-retries=1"]
    with (
        (scratch / "said").open("w") as said,
        subprocess.Popen([*command, "--no-update-notifier"], cwd=scratch, stdout=said, stderr=said) as npm,
    ):
        for _ in range(_NPM_SECONDS * 10):
            report(f"Fetching Restate {VERSION} with npm", _size_of(downloads), None)
            try:
                npm.wait(0.1)
                break
            except subprocess.TimeoutExpired:
                continue
        npm.kill()
    if npm.returncode != 0:
        raise OSError(f"`npm pack {package}` said: {' '.join((scratch / 'said').read_text().split())[:400]}")
    program = _unpack(next(scratch.glob("*.tgz")), report)
    _check(program, build.sha256)
    return program


def _from_github(build: Build, scratch: Path, report: Report) -> Path:
    archive = scratch / f"{_NAME}-{build.target}.tar.xz"
    url = f"{RELEASES}/v{VERSION}/{archive.name}"
    with urllib.request.urlopen(f"{url}.sha256", timeout=30) as answer:
        expected = answer.read(64).decode(errors="replace")
    with urllib.request.urlopen(url, timeout=30) as answer, archive.open("wb") as file:
        total = int(answer.headers.get("Content-Length") or 0) or None
        while chunk := answer.read(1 << 18):
            file.write(chunk)
            report(f"Fetching Restate {VERSION} from GitHub", file.tell(), total)
    _check(archive, expected)
    return _unpack(archive, report)


def _unpack(archive: Path, report: Report) -> Path:
    program = archive.with_name(_NAME)
    with tarfile.open(archive) as tar:
        for member in tar:
            if Path(member.name).name == _NAME and member.isfile() and (source := tar.extractfile(member)):
                with program.open("wb") as file:
                    while chunk := source.read(1 << 22):
                        file.write(chunk)
                        report("Unpacking Restate", file.tell(), member.size)
                    file.flush()
                    os.fsync(file.fileno())
                return program
    raise OSError(f"{archive.name} holds no {_NAME}")


def _check(path: Path, expected: str) -> None:
    with path.open("rb") as file:
        actual = hashlib.file_digest(file, "sha256").hexdigest()
    if actual != expected:
        raise OSError(f"the checksum of {path.name} is {actual}, not {expected}, so it was thrown away")


def _size_of(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.rglob("*"))
    except OSError:  # npm moved a file meanwhile.
        return 0
