"""The content-addressed store for large outputs and uploads."""

import contextlib
import errno
import hashlib
import os
import tempfile
from pathlib import Path

from casework.core.model.errors import DiskFull, StorageError

INLINE_BYTES = 64 * 1024
"""Content up to this size is kept in the output's own row."""


class BlobStore:
    """Files named by their SHA-256, so equal content is stored once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __str__(self) -> str:
        return str(self._folder)

    def path(self, name: str) -> Path:
        """Return the path at which the content can be read, if it exists. This may block."""
        return self._local(name)

    def has(self, name: str) -> bool:
        return self._local(name).exists()

    def put(self, content: bytes, name: str | None = None) -> str:
        """Store `content` and give its name. It is on disk before any row can point to it."""
        name = name or hashlib.sha256(content).hexdigest()
        path = self._local(name)
        try:
            try:
                os.utime(path)  # The new time tells `discard` that a row is about to point to this blob.
            except FileNotFoundError:
                write_whole(path, content)
            for folder in (path.parent, self._folder, self._folder.parent):
                _sync_folder(folder)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise DiskFull(
                    f"The disk that holds {self._folder} is full. Free some space; work then goes on."
                ) from error
            raise StorageError(f"An output cannot be stored in {self._folder}: {error.strerror}.") from error
        return name

    def names(self) -> list[str]:
        return [path.name for path in self._folder.glob("??/" + "?" * 64)]

    def discard(self, name: str, unless_put_after: int) -> None:
        """Delete content that no row points to, unless one may be on its way."""
        path = self._local(name)
        # Moved aside first: a `put` from now on writes it anew, and an earlier one shows in its time.
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mtime_ns // 1000 <= unless_put_after:
                aside = path.rename(path.with_suffix(".discarded"))
                if aside.stat().st_mtime_ns // 1000 > unless_put_after:
                    aside.replace(path)
                aside.unlink()

    def _local(self, name: str) -> Path:
        return self._folder / name[:2] / name


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix="partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
