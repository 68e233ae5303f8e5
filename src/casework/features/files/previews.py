"""What a page shows of an output's content."""

import asyncio
import csv
import io
from itertools import islice
from typing import Any, Literal, NamedTuple

from casework.core.model import json_text
from casework.core.model.errors import Invalid, NotFound, UnreadableFile
from casework.core.model.records import OutputRecord
from casework.core.workspace.actor import Actor
from casework.documents.parts import Binary
from casework.documents.text import first_page_of
from casework.features.files import service
from casework.features.files.service import Content

_BYTES = 64 * 1024
_ROWS = 10
_NOT_FOR_BROWSERS = ("image/tiff", "image/heic", "image/heif")


class Preview(NamedTuple):
    kind: Literal["image", "frame", "pdf", "scan", "markdown", "table", "value", "text"]
    content: Any = None
    partial: bool = False


async def preview_of(actor: Actor, output: OutputRecord) -> Preview | None:
    if not output.loaded:
        return None
    media_type = output.media_type.partition(";")[0].strip().lower()
    if media_type in _NOT_FOR_BROWSERS:
        return Preview("scan")
    if media_type.startswith("image/") or media_type == "text/html":
        return Preview("frame" if media_type == "text/html" else "image")
    if output.media_type == "application/pdf":
        return Preview("pdf")
    if not (media_type.startswith("text/") or media_type == "application/json"):
        return None
    try:
        content = await service.content(actor, output.id)
    except NotFound as error:
        return Preview("text", str(error))
    return await asyncio.to_thread(_of_text, media_type, content)


async def first_page(content: Content) -> Binary:
    try:
        return await asyncio.to_thread(lambda: first_page_of(content.read(), content.output.title))
    except UnreadableFile as error:
        raise Invalid(str(error)) from None


def _of_text(media_type: str, content: Content) -> Preview:
    text, partial = content.read(_BYTES).decode("utf-8-sig", errors="replace"), content.output.size > _BYTES
    try:
        if media_type == "text/markdown":
            return Preview("markdown", text, partial)
        if media_type == "text/csv":
            rows = list(islice(csv.reader(io.StringIO(text, newline="")), _ROWS + 2))
            return Preview("table", rows[: _ROWS + 1], partial or len(rows) > _ROWS + 1)
        if media_type == "application/json":
            return Preview("value", json_text.parse("The output", text))
    except (Invalid, csv.Error):
        pass
    return Preview("text", text, partial)
