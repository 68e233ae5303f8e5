"""The route for an output's content."""

import mimetypes
import re
from urllib.parse import quote

from fastapi.responses import FileResponse, Response

from casework.model.records import OutputRecord
from casework.operations import cases
from casework.web.api.common import api_router
from casework.web.given import TheWorkspace

router = api_router("outputs")

# An output is anyone's text. The sandbox gives it an origin of its own and no script, form or request.
_SANDBOX = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
_VIEWABLE = re.compile(r"image/|application/json|text/(plain|html|markdown)")


@router.get("/outputs/{output_id}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def get_output(workspace: TheWorkspace, output_id: str, download: bool = False) -> Response:
    """The content, with its media type."""
    output, source = await cases.content(workspace, output_id)
    disposition = "inline" if _VIEWABLE.match(output.media_type) and not download else "attachment"
    headers = {
        "content-security-policy": _SANDBOX,
        "content-disposition": f"{disposition}; filename*=UTF-8''{quote(_filename(output), safe='')}",
    }
    if isinstance(source, bytes):
        return Response(source, headers=headers, media_type=output.media_type)
    return FileResponse(source, headers=headers, media_type=output.media_type)


def _filename(output: OutputRecord) -> str:
    return output.filename or output.type + (mimetypes.guess_extension(output.media_type.split(";")[0]) or "")
