"""Routes for a mission's resources."""

from fastapi import Response

from casework.core.model.records import Page, RowRecord
from casework.features.resources import imports, service
from casework.spreadsheets.writing import Format
from casework.web.api_routing import Paging, api_router, page_of
from casework.web.dependencies import CurrentActor, Search
from casework.web.downloads import ANY_CONTENT, serve_export

router = api_router("resources")

_ALL = "/missions/{mission_id}/resources"
_ONE = _ALL + "/{resource}"
_ROW = _ONE + "/rows/{key:path}"


@router.get(_ALL)
async def list_resources(actor: CurrentActor, mission_id: str, paging: Paging) -> Page[service.SizedResource]:
    return page_of({it.name: it for it in await service.listing(actor, mission_id)}, paging)


@router.get(_ONE + "/rows")
async def list_rows(
    actor: CurrentActor, mission_id: str, resource: str, paging: Paging, search: Search = ""
) -> Page[RowRecord]:
    return await service.rows(actor, mission_id, resource, search, paging)


@router.post(_ONE + "/rows", status_code=201)
async def add_row(
    actor: CurrentActor, mission_id: str, resource: str, change: service.RowChange
) -> RowRecord:
    """409 if its key is taken."""
    return await service.save(actor, mission_id, resource, None, change)


@router.get(_ROW)
async def get_row(actor: CurrentActor, mission_id: str, resource: str, key: str) -> RowRecord:
    return await service.row(actor, mission_id, resource, key)


@router.put(_ROW)
async def save_row(
    actor: CurrentActor, mission_id: str, resource: str, key: str, change: service.RowChange
) -> RowRecord:
    return await service.save(actor, mission_id, resource, key, change)


@router.delete(_ROW, status_code=204)
async def delete_row(actor: CurrentActor, mission_id: str, resource: str, key: str) -> None:
    await service.delete(actor, mission_id, resource, key)


@router.post(_ONE + "/import/preview")
async def preview_import(
    actor: CurrentActor, mission_id: str, resource: str, table: imports.Import
) -> imports.ImportPreview:
    return await imports.preview(actor, mission_id, resource, table)


@router.post(_ONE + "/import")
async def import_rows(
    actor: CurrentActor, mission_id: str, resource: str, table: imports.Import
) -> imports.Imported:
    return await imports.run(actor, mission_id, resource, table)


@router.get(_ONE + "/export", **ANY_CONTENT)
async def export_rows(
    actor: CurrentActor, mission_id: str, resource: str, format: Format = "csv", search: Search = ""
) -> Response:
    return serve_export(await service.export_rows(actor, mission_id, resource, format, search))
