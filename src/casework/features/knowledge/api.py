"""Routes for a mission's knowledge."""

from typing import Annotated

from fastapi import Query, Request, Response

from casework.core.model import limits
from casework.core.model.records import Page
from casework.features.knowledge import service
from casework.features.knowledge.models import DocumentRecord, NewPage, PassageInDocument
from casework.web.api_routing import TAKES_A_FILE, Paging, api_router, file_in
from casework.web.dependencies import CurrentActor
from casework.web.downloads import ANY_CONTENT, serve

router = api_router("knowledge")

Words = Annotated[str, Query(max_length=limits.QUERY_CHARS)]


@router.get("/missions/{mission_id}/knowledge")
async def list_documents(actor: CurrentActor, mission_id: str, paging: Paging) -> Page[DocumentRecord]:
    """The mission's own documents, and those of the project's folder."""
    return await service.listing(actor, mission_id, paging)


@router.post("/missions/{mission_id}/knowledge", status_code=202, openapi_extra=TAKES_A_FILE)
async def upload_document(
    actor: CurrentActor, request: Request, response: Response, mission_id: str
) -> DocumentRecord:
    """It replaces a document with the same name. The answer is 201 if this very file is indexed already."""
    document = await service.upload(actor, mission_id, *await file_in(request))
    response.status_code = 201 if document.status == "ready" else 202
    return document


@router.post("/missions/{mission_id}/knowledge/pages", status_code=202)
async def write_page(actor: CurrentActor, mission_id: str, page: NewPage) -> DocumentRecord:
    return await service.write_page(actor, mission_id, page)


@router.get("/missions/{mission_id}/knowledge/search")
async def search_knowledge(
    actor: CurrentActor,
    mission_id: str,
    q: Words,
    limit: Annotated[int, Query(ge=1, le=limits.PASSAGES_FOUND)] = 10,
) -> Page[PassageInDocument]:
    return Page(items=await service.search(actor, mission_id, q, limit), next=None)


@router.get("/missions/{mission_id}/knowledge/{document_id}/file", **ANY_CONTENT)
async def get_document_file(
    actor: CurrentActor, mission_id: str, document_id: str, download: bool = False
) -> Response:
    return serve(*await service.file_of(actor, mission_id, document_id), download=download)


@router.delete("/missions/{mission_id}/knowledge/{document_id}", status_code=204)
async def delete_document(actor: CurrentActor, mission_id: str, document_id: str) -> None:
    await service.delete(actor, mission_id, document_id)


@router.get("/passages/{passage_id}")
async def get_passage(actor: CurrentActor, passage_id: str) -> PassageInDocument:
    return await service.passage(actor, passage_id)
