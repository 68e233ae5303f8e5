"""Manage the data folder, with its lock, token and keys.

This module imports little, since every command uses it.
"""

import contextlib
import fcntl
import json
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from casework.core.model.errors import SetupError

_KEY_CHARS = 32


class InUse(SetupError):
    """Another process has the data folder."""


class Address(NamedTuple):
    """The address, token and process id of the server that has the data folder."""

    url: str
    token: str
    pid: int

    def sign_in_link(self, page: str = "/") -> str:
        query = {"token": self.token} | ({} if page == "/" else {"next": page})
        return f"{self.url}/signin?{urlencode(query, safe='/')}"


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.ledger, self.outputs = self.path / "ledger.db", self.path / "outputs"
        self.key_file = self.path / "secret.key"
        self._address, self._token, self._lock = (
            self.path / name for name in ("server.json", "token", "lock")
        )

    def make(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(self.path.iterdir()):
                (self.path / ".gitignore").write_text("*\n")
            self._lock.touch()
        except OSError as error:
            raise SetupError(
                f"The data folder {self.path} cannot be used: {error.strerror}. Name another with --data."
            ) from error

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder, so that this process is its only server.

        The system lets go of the lock however the process ends.
        """
        self.make()
        with self._lock.open("a") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                other = self.address()
                where = f" by process {other.pid}, at {other.url}" if other else ""
                raise InUse(
                    f"The data folder {self.path} is already in use{where}. "
                    "Stop that Casework first, or name another folder with --data."
                ) from None
            self._address.unlink(missing_ok=True)
            try:
                yield
            finally:
                self._address.unlink(missing_ok=True)

    def token(self) -> str:
        """Return the owner's token: `CASEWORK_TOKEN`, or one that is made once and kept."""
        if given := os.environ.get("CASEWORK_TOKEN", "").strip():
            if not re.fullmatch(r"[!-~]{1,512}", given):
                raise SetupError("CASEWORK_TOKEN must be up to 512 ASCII characters, without spaces.")
            return given
        return _kept(self._token)

    def secret_keys(self) -> list[str]:
        """Return the keys that open secrets.

        The first one also encrypts: it is `CASEWORK_SECRET_KEY`, or a key that is made once and kept.
        """
        older = [it] if (it := os.environ.get("CASEWORK_OLD_SECRET_KEY", "").strip()) else []
        if given := os.environ.get("CASEWORK_SECRET_KEY", "").strip():
            if len(given) < _KEY_CHARS:
                raise SetupError(
                    f"CASEWORK_SECRET_KEY needs {_KEY_CHARS} characters. Try `openssl rand -hex 32`."
                )
            return [given, *older]
        return [*_kept(self.key_file).splitlines(), *older]

    def keep_keys(self, keys: list[str]) -> None:
        _write_private(self.key_file, "\n".join(keys))

    def announce(self, address: Address) -> None:
        _write_private(self._address, json.dumps(address._asdict()))

    def address(self) -> Address | None:
        """Return what the last server announced. It may have been killed since."""
        try:
            return Address(**json.loads(self._address.read_text()))
        except (OSError, ValueError, TypeError):
            return None


def new_key() -> str:
    return secrets.token_urlsafe(_KEY_CHARS)


def _kept(path: Path) -> str:
    """Return the key in a file, making it if there is none.

    Processes that start together all get the same key.
    """
    descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Not every shared folder can be locked.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        with contextlib.suppress(FileNotFoundError):
            if kept := path.read_text().strip():
                return kept
        _write_private(path, made := new_key())
        return made
    finally:
        os.close(descriptor)


def _write_private(path: Path, text: str) -> None:
    partial = path.with_suffix(".partial")
    try:
        partial.touch(mode=0o600)
        with partial.open("w") as file:
            print(text, end="", file=file, flush=True)
            os.fsync(file)
        partial.replace(path)
    except OSError as error:
        raise SetupError(
            f"{path} cannot be written: {error.strerror}. Check the folder and its disk."
        ) from error
