"""Give out content that agents and people made."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.responses import FileResponse, Response, StreamingResponse

from casework.spreadsheets.export import Export

ANY_CONTENT: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"*/*": {}}}}}
"""These arguments describe a route with any media type in OpenAPI."""

# It is anyone's text. The sandbox gives it an origin of its own and no script, form or request.
_SANDBOX = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
# Browsers show no PDF in a sandbox. Their viewers have an origin of their own anyway.
_FOR_PDF = "default-src 'none'; object-src 'self'; frame-ancestors 'self'"
_VIEWABLE = re.compile(r"image/|application/(json|pdf)|text/(plain|html|markdown)")


def serve(source: bytes | Path, name: str, media_type: str, *, download: bool) -> Response:
    headers = {
        "content-security-policy": _FOR_PDF if media_type == "application/pdf" else _SANDBOX,
        "content-disposition": _disposition(name, inline=bool(_VIEWABLE.match(media_type)) and not download),
    }
    if isinstance(source, bytes):
        return Response(source, headers=headers, media_type=media_type)
    return FileResponse(source, headers=headers, media_type=media_type)


def serve_export(export: Export) -> Response:
    def chunks() -> Iterator[bytes]:
        with export.file:
            while chunk := export.file.read(1 << 18):
                yield chunk

    headers = {"content-disposition": _disposition(export.name, inline=False)}
    return StreamingResponse(chunks(), headers=headers, media_type=export.media_type)


def _disposition(name: str, *, inline: bool) -> str:
    return f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"
