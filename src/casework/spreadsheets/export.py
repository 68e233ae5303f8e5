"""Write an export into a temporary file."""

import asyncio
import re
import tempfile
from collections.abc import Callable
from typing import IO, Literal, NamedTuple

from casework.core.model.errors import StorageError
from casework.spreadsheets.writing import MEDIA_TYPES

ExportFormat = Literal["csv", "xlsx", "zip"]


class Export(NamedTuple):
    file: IO[bytes]
    """The file is positioned at its start, and is gone once it is closed."""
    name: str
    media_type: str


async def export(name: str, format: ExportFormat, write: Callable[[IO[bytes]], None]) -> Export:
    def make() -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - its reader closes it
        try:
            write(file)
        except OSError as error:
            raise StorageError(
                f"The export cannot be written: {error.strerror}. Check TMPDIR's disk."
            ) from error
        file.seek(0)
        return file

    return Export(await asyncio.to_thread(make), f"{safe_file_name(name)}.{format}", MEDIA_TYPES[format])


def safe_file_name(text: str) -> str:
    """Return a text as one part of a path that works on any system."""
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ")
    return safe if len(safe) <= 80 else f"{safe[:40]}…{safe[-39:]}"
