"""What a page shows of an output's content."""

import asyncio
import csv
import io
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from casework.model import json_text
from casework.model.errors import Invalid, NotFound
from casework.model.records import OutputRecord, StepRecord
from casework.operations import cases
from casework.operations.workspace import Workspace

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PER_PAGE = 20
_BYTES = 64 * 1024
_ROWS = 10


class Preview(NamedTuple):
    kind: Literal["image", "frame", "markdown", "table", "value", "text"]
    content: Any = None
    partial: bool = False


async def previews_of(workspace: Workspace, steps: Iterable[StepRecord]) -> dict[str, Preview | None]:
    outputs = islice((output for step in steps for output in step.outputs), _PER_PAGE)
    return {output.id: await _preview(workspace, output) for output in outputs}


async def _preview(workspace: Workspace, output: OutputRecord) -> Preview | None:
    media_type = output.media_type.partition(";")[0].strip().lower()
    if media_type.startswith("image/") or media_type == "text/html":
        return Preview("frame" if media_type == "text/html" else "image")
    if not (media_type.startswith("text/") or media_type == "application/json"):
        return None
    try:
        content = await cases.content(workspace, output.id)
    except NotFound as error:
        return Preview("text", str(error))
    return await asyncio.to_thread(_of_text, media_type, content)


def _of_text(media_type: str, content: cases.Content) -> Preview:
    text, partial = content.read(_BYTES).decode("utf-8-sig", errors="replace"), content.output.size > _BYTES
    try:
        if media_type == "text/markdown":
            return Preview("markdown", _markdown().render(text), partial)
        if media_type == "text/csv":
            rows = list(islice(csv.reader(io.StringIO(text, newline="")), _ROWS + 2))
            return Preview("table", rows[: _ROWS + 1], partial or len(rows) > _ROWS + 1)
        if media_type == "application/json":
            return Preview("value", json_text.parse("The output", text))
    except (Invalid, csv.Error):
        pass
    return Preview("text", text, partial)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # This preset shows HTML as text. An image would be a request that the agent's text chose.
    return MarkdownIt("js-default").disable("image")
