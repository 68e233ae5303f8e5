"""Routes for outputs and uploads."""

from fastapi import Request, Response

from casework.core.runtime.api.inputs import File
from casework.core.workspace import uploads
from casework.features.files import service
from casework.features.files.previews import first_page
from casework.web.api_routing import TAKES_A_FILE, api_router, file_in
from casework.web.dependencies import CurrentActor
from casework.web.downloads import ANY_CONTENT, serve

router = api_router("files")


@router.get("/outputs/{output_id}", **ANY_CONTENT)
async def get_output(actor: CurrentActor, output_id: str, download: bool = False) -> Response:
    """The content, with its media type. The id may also be that of a file."""
    output, source = await service.content(actor, output_id)
    return serve(source, output.saved_as, output.media_type, download=download)


@router.get("/outputs/{output_id}/picture", **ANY_CONTENT)
async def get_output_picture(actor: CurrentActor, output_id: str) -> Response:
    """The first page of a PDF or a scan, as a JPEG."""
    drawn = await first_page(await service.content(actor, output_id))
    return serve(drawn.content, "page.jpg", drawn.media_type, download=False)


@router.post("/files", status_code=201, openapi_extra=TAKES_A_FILE)
async def upload_file(actor: CurrentActor, request: Request) -> File:
    """The answer is the value for a form's file field."""
    return await uploads.upload(actor, *await file_in(request))


@router.get("/files/{file_id}", **ANY_CONTENT)
async def get_file(actor: CurrentActor, file_id: str, download: bool = False) -> Response:
    file, path = await uploads.get(actor, file_id)
    return serve(path, file.name, file.media_type, download=download)
