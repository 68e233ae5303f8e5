"""Finding and fetching the server. npm and the release site are stand-ins, on this machine."""

import functools
import hashlib
import http.server
import io
import os
import platform
import tarfile
import threading

import pytest

from casework.core.engine import binary
from casework.core.model.errors import SetupError

PROGRAM = b"#!/bin/sh\necho restate-server 1.8.1\n"
PLATFORM = (platform.system(), platform.machine())


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("CASEWORK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("CASEWORK_RESTATE_SERVER", raising=False)
    monkeypatch.setitem(binary.BUILDS, PLATFORM, binary.Build("npm", "target", sha256(PROGRAM)))
    return tmp_path / "bin"


@pytest.fixture
def release(tmp_path, monkeypatch):
    """The archive of a release, served on loopback."""
    archive = pack(tmp_path / "site/v1.8.1/restate-server-target.tar.xz", "xz", PROGRAM)
    archive.with_name(f"{archive.name}.sha256").write_text(f"{sha256(archive.read_bytes())} *{archive.name}")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as site:
        monkeypatch.setattr(binary, "RELEASES", f"http://127.0.0.1:{site.server_port}")
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield archive
        site.shutdown()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def install(path, content=PROGRAM):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)
    return path


def pack(path, compression, program):
    path.parent.mkdir(parents=True, exist_ok=True)
    member = tarfile.TarInfo("package/bin/restate-server")
    member.size = len(program)
    with tarfile.open(path, f"w:{compression}") as tar:
        tar.addfile(member, io.BytesIO(program))
    return path


def npm_that_gives(programs, program):
    package = pack(programs.parent / "package.tgz", "gz", program)
    script = f'#!/bin/sh\n[ "$2" = @restatedev/restate-server-npm@1.8.1 ] && /bin/cp "{package}" .\n'
    install(programs / "npm", script.encode())


def test_the_setting_comes_before_path_and_path_before_the_cache(programs, tmp_path, monkeypatch):
    assert binary.find_server() is None
    assert install(binary.cached_path()) == binary.find_server()
    assert install(programs / "restate-server") == binary.find_server()
    monkeypatch.setenv("CASEWORK_RESTATE_SERVER", str(install(tmp_path / "own")))
    assert binary.find_server() == tmp_path / "own"


def test_an_old_server_on_path_is_passed_over(programs):
    install(programs / "restate-server", PROGRAM.replace(b"1.8.1", b"1.4.0"))

    assert binary.find_server() is None


def test_a_setting_that_names_no_program_is_refused(monkeypatch):
    monkeypatch.setenv("CASEWORK_RESTATE_SERVER", "/nowhere")

    with pytest.raises(SetupError, match="'/nowhere', which is not a program"):
        binary.find_server()


def test_it_is_fetched_with_npm(programs):
    npm_that_gives(programs, PROGRAM)

    fetched = binary.fetch_server(lambda *_: None)

    assert (fetched, fetched.read_bytes()) == (binary.find_server(), PROGRAM)
    assert os.access(fetched, os.X_OK)


def test_without_npm_it_is_fetched_from_the_release_with_progress(release):
    told = []

    assert binary.fetch_server(lambda *news: told.append(news)).read_bytes() == PROGRAM
    assert told[0] == ("Fetching Restate 1.8.1 from GitHub", release.stat().st_size, release.stat().st_size)


@pytest.mark.parametrize("source", ["npm", "release"])
def test_a_wrong_checksum_leaves_nothing_in_the_cache(programs, release, source):
    pack(release, "xz", b"tampered")
    if source == "npm":
        npm_that_gives(programs, b"tampered")

    with pytest.raises(SetupError, match=r"checksum .* thrown away\. Install restate-server"):
        binary.fetch_server(lambda *_: None)
    assert list(binary.cached_path().parent.iterdir()) == []


def test_a_failed_npm_is_quoted(programs):
    install(programs / "npm", b"#!/bin/sh\necho 'npm error ENOTFOUND' >&2; exit 1\n")

    with pytest.raises(SetupError, match="said: npm error ENOTFOUND"):
        binary.fetch_server(lambda *_: None)
