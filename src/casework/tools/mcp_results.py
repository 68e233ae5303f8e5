"""Turn the result of an MCP tool into the result of a step."""

import base64
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from casework.core.model import limits
from casework.core.runtime.api import files
from casework.core.runtime.execution.passes import Pass

if TYPE_CHECKING:
    from mcp.types import CallToolResult


async def result_of(run: Pass, tool: str, answer: "CallToolResult") -> Any:
    """Return the structured result, or else `text`. `files` and `links` are added if there are any."""
    result = {"text": text_in(answer)} if answer.structured_content is None else answer.structured_content
    kept = []
    for name, media_type, encoded in _binary_parts(tool, answer):
        content = base64.b64decode(encoded)
        limits.check_size(
            f"A file from {tool}", len(content), limits.DOWNLOAD_BYTES, "Ask for a smaller one."
        )
        kept.append(await files.keep(run, name, media_type, content))
    links = [
        {"uri": str(it.uri), "name": it.name, "description": it.description, "media_type": it.mime_type}
        for it in answer.content
        if it.type == "resource_link"
    ]
    more = {name: listed for name, listed in (("files", kept), ("links", links)) if listed}
    return more | result if isinstance(result, dict) else result


def text_in(answer: "CallToolResult") -> str:
    """Return the text blocks and the text of embedded resources, in their order."""
    parts = (it.resource if it.type == "resource" else it for it in answer.content)
    return "\n".join(text for part in parts if (text := getattr(part, "text", None)) is not None)


def _binary_parts(tool: str, answer: "CallToolResult") -> Iterator[tuple[str, str | None, str]]:
    for part in answer.content:
        if part.type == "image" or part.type == "audio":
            yield tool.replace(".", "_"), part.mime_type, part.data
        elif part.type == "resource" and (blob := getattr(part.resource, "blob", None)) is not None:
            yield str(part.resource.uri).rpartition("/")[2], part.resource.mime_type, blob
