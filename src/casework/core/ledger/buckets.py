"""Large outputs and uploads in S3-compatible storage."""

import contextlib
import os
import secrets
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from casework.core.ledger.blobs import BlobStore, write_whole
from casework.core.model.errors import SetupError, StorageError

_KEPT_SECONDS = 600
"""A local copy is kept for this long after its last use."""


class Bucket(BlobStore):
    """A blob store in an S3 bucket.

    Its names are random, since a delete could otherwise race with a put of the same content.
    """

    def __init__(self, url: str, copies: Path) -> None:
        super().__init__(copies)
        try:
            from obstore.store import S3Store
        except ImportError as error:
            raise SetupError("S3 needs its client. Install Casework with the `s3` extra.") from error
        self._url, self._tidied_at = url, 0.0
        with self._reaching():
            retries = {"max_retries": 2, "retry_timeout": timedelta(seconds=10)}
            self._store = S3Store.from_url(url, retry_config=retries)  # type: ignore[arg-type]

    def __str__(self) -> str:
        return self._url

    def path(self, name: str) -> Path:
        copy = self._local(name)
        self._tidy()
        try:
            os.utime(copy)
        except FileNotFoundError:
            with self._reaching(), contextlib.suppress(FileNotFoundError):
                write_whole(copy, bytes(self._store.get(name).bytes()))
        return copy

    def has(self, name: str) -> bool:
        with self._reaching(), contextlib.suppress(FileNotFoundError):
            return bool(self._store.head(name))
        return False

    def put(self, content: bytes, name: str | None = None) -> str:
        with self._reaching():
            self._store.put(name := name or secrets.token_hex(32), content)
        return name

    def names(self) -> list[str]:
        with self._reaching():
            return [it["path"] for part in self._store.list() for it in part if len(it["path"]) == 64]

    def discard(self, name: str, unless_put_after: int) -> None:
        with self._reaching(), contextlib.suppress(FileNotFoundError):
            if self._store.head(name)["last_modified"].timestamp() * 1e6 <= unless_put_after:
                self._store.delete(name)
        self._local(name).unlink(missing_ok=True)

    def _tidy(self) -> None:
        if (now := time.time()) > self._tidied_at + _KEPT_SECONDS / 10:
            self._tidied_at = now
            for name in super().names():
                super().discard(name, round((now - _KEPT_SECONDS) * 1e6))

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The client's errors have no common base class.
            cause = str(error).partition("\n")[0][:300]
            raise StorageError(
                f"The outputs at {self._url} cannot be reached: {cause}. "
                "Check the AWS_ variables and the bucket."
            ) from error


def store_at(place: str, copies: Path) -> BlobStore:
    """Open the blob store at `place`, which is a folder or s3://BUCKET/PREFIX."""
    if "://" in place and not place.startswith("s3://"):
        raise SetupError(f"Outputs cannot be kept at {place}. Name a folder, or s3://BUCKET/PREFIX.")
    return Bucket(place, copies) if "://" in place else BlobStore(Path(place))
