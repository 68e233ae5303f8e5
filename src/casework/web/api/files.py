"""Routes for outputs and uploads."""

from fastapi import Request, Response
from starlette.datastructures import UploadFile

from casework.model.errors import Invalid
from casework.operations import cases, files
from casework.runtime.inputs import File
from casework.web.api.common import api_router
from casework.web.downloads import ANY_CONTENT, serve
from casework.web.given import TheActor

router = api_router("files")

_UPLOAD = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
TAKES_A_FILE = {"requestBody": {"content": {"multipart/form-data": {"schema": _UPLOAD}}}}


async def file_in(request: Request) -> tuple[str, bytes]:
    async with request.form(max_files=1) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise Invalid("Send the file as multipart/form-data, in a part named `file`.")
        return upload.filename or "", await upload.read()


@router.get("/outputs/{output_id}", **ANY_CONTENT)
async def get_output(actor: TheActor, output_id: str, download: bool = False) -> Response:
    """The content, with its media type."""
    output, source = await cases.content(actor, output_id)
    return serve(source, output.saved_as, output.media_type, download=download)


@router.post("/files", status_code=201, openapi_extra=TAKES_A_FILE)
async def upload_file(actor: TheActor, request: Request) -> File:
    """The answer is the value for a form's file field."""
    return await files.upload(actor, *await file_in(request))


@router.get("/files/{file_id}", **ANY_CONTENT)
async def get_file(actor: TheActor, file_id: str, download: bool = False) -> Response:
    file, path = await files.get(actor, file_id)
    return serve(path, file.name, file.media_type, download=download)
