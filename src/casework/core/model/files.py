"""The JSON value that stands for a stored file."""

import mimetypes
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from casework.core.model.text import MEDIA_TYPE, clean_title

UNKNOWN_TYPE = "application/octet-stream"
_KEYS = {"file_id", "name", "media_type", "size"}


def files_in(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the parts of a JSON value that stand for a file."""
    if isinstance(value, dict) and value.keys() >= _KEYS:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            if isinstance(part, dict | list):
                yield from files_in(part)


def name_and_type(name: str, media_type: str | None = None) -> tuple[str, str]:
    """Return what to store as a file's name and media type, given what its sender said."""
    name = clean_title(PureWindowsPath(name).name) or "file"
    if media_type == UNKNOWN_TYPE or not MEDIA_TYPE.fullmatch(media_type or ""):
        media_type = None
    media_type = media_type or mimetypes.guess_type(name)[0] or UNKNOWN_TYPE
    if "." not in name and media_type != UNKNOWN_TYPE:
        name += mimetypes.guess_extension(media_type) or ""
    return name, media_type


def is_picture_or_pdf(media_type: str) -> bool:
    return media_type == "application/pdf" or (media_type.startswith("image/") and "svg" not in media_type)
