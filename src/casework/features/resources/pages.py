"""The pages of a mission's resource: its rows, one row, and importing."""

from typing import Any

from fastapi import Request, Response
from starlette.datastructures import FormData, UploadFile

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Conflict, Invalid, Unavailable
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.features.resources import imports, service
from casework.features.resources.row_stores import RowStore
from casework.spreadsheets.ambiguity import QUESTIONS
from casework.web import problems
from casework.web.dependencies import CurrentActor, Search
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.form_controls import ABSENT
from casework.web.forms import BoundForm
from casework.web.frames import mission_frame, trail_to
from casework.web.page_routing import page_router, shown_once
from casework.web.rendering import link, page, redirect_to

router = page_router(prefix="/missions/{mission_id}/resources/{resource}")


@router.get("")
async def rows_page(
    actor: CurrentActor, mission_id: str, resource: str, search: Search = "", after: str | None = None
) -> Response:
    store = await service.store(actor, mission_id, resource)
    rows = await store.page(search, PageRequest(after, 50))
    return await page(
        actor,
        "rows.html",
        **mission_frame(actor, await actor.mission(mission_id), f"/resources/{resource}"),
        shape=store.shape,
        columns=store.shape.columns(rows.items),
        rows=rows,
        total=await store.size(search),
        search=search,
    )


@router.api_route("/row", methods=GET_AND_POST)
async def row_page(
    actor: CurrentActor, request: Request, mission_id: str, resource: str, key: str | None = None
) -> Response:
    store, about = await _around(actor, mission_id, resource)
    row = None if key is None else await store.one(key)

    async def submit(values: Any, filled: BoundForm) -> Response:
        change = checked(service.RowChange, {"values": values, "revision": filled.text("revision") or None})
        try:
            await service.save(actor, mission_id, resource, key, change)
        except Conflict:
            if row is not None:  # Sending it again is then a choice to overwrite.
                filled.sent["revision"], filled.sent["overtaken"] = str(row.revision), "yes"
            raise
        return redirect_to(about["back"])

    if row is not None:
        removal = {"action": link(f"{about['back']}/row/delete", key=key), "label": "Delete row"}
        about |= {
            "revision": row.revision,
            "latest": row.values,
            "removal": removal if "delete" in store.shape.operations else None,
            "intro": row.updated_by and f"Last changed by {row.updated_by}.",
        }
    schema = (await store.form(key)).schema
    values = row.values if row else ABSENT
    if row and not row.revision:  # A controller's edit view may have fields that its list leaves out.
        values = {
            name: it["default"] for name, it in schema["properties"].items() if "default" in it
        } | row.values
    return await dialog(
        actor,
        request,
        schema,
        submit,
        values,
        title=key or "New row",
        button="Save",
        **about,
    )


@router.post("/row/delete")
async def remove_row(actor: CurrentActor, mission_id: str, resource: str, key: str) -> Response:
    await service.delete(actor, mission_id, resource, key)
    return redirect_to(f"/missions/{mission_id}/resources/{resource}")


@router.api_route("/import", methods=GET_AND_POST)
async def import_page(actor: CurrentActor, request: Request, mission_id: str, resource: str) -> Response:
    store, about = await _around(actor, mission_id, resource)
    columns, form = await store.import_forms()
    about |= {
        "shape": store.shape,
        "columns": columns.children,
        "is_remote": await store.known_size() is None,
    }
    if request.method == "GET":
        return await page(actor, "import.html", **about)
    async with request.form(max_fields=10_000, max_part_size=limits.REQUEST_BYTES) as sent:
        try:
            about["table"] = table = await _table(actor, sent)
            schema = form.schema if form else schema_of()
            about["filled"] = filled = (
                await BoundForm.receive(actor, request, schema)
                if "file_id" in sent
                else BoundForm.showing(schema)
            )
            if sent.get("intent") == "import":
                try:
                    table.values = await filled.values()
                    about["done"] = await imports.run(actor, mission_id, resource, table)
                    shown_once(request, about["back"])
                    return await page(actor, "import.html", **about)
                except (Invalid, Unavailable) as error:  # The preview shows the faults in the table itself.
                    about["refused"] = error
            about["preview"] = preview = await imports.preview(actor, mission_id, resource, table)
            if "refused" in about and not (preview.errors or preview.doubts):
                filled.refuse(about["refused"])
        except CaseworkError as error:
            problem = problems.describe(error)
            return await page(
                actor, "import.html", problem.status, **about, refusal=problem.detail, sent=sent
            )
    return await page(actor, "import.html", **about)


async def _around(actor: Actor, mission_id: str, resource: str) -> tuple[RowStore, dict[str, Any]]:
    store, back = (
        await service.store(actor, mission_id, resource, Role.OPERATOR),
        f"/missions/{mission_id}/resources/{resource}",
    )
    return store, {
        "back": back,
        "trail": trail_to(await actor.mission(mission_id)) | {back: store.shape.title},
    }


async def _table(actor: Actor, sent: FormData) -> imports.Import:
    """Read the import form.

    What was chosen or pasted is stored once, and the preview's form then names it.
    """
    upload, file_id = sent.get("file"), sent.get("file_id")
    if isinstance(upload, UploadFile) and upload.filename:
        file_id = (await uploads.upload(actor, upload.filename, await upload.read())).file_id
    elif not file_id:
        file_id = (await uploads.upload(actor, "pasted.txt", str(sent.get("text", "")).encode())).file_id
    pairs = zip(sent.getlist("heading"), sent.getlist("field"), strict=False)
    columns = {str(heading).replace("\r\n", "\n"): name or None for heading, name in pairs}
    table = {"file_id": file_id, "columns": columns, "blank_cells": sent.get("blank_cells", "keep")}
    return checked(imports.Import, table | {it: sent.get(it) for it in QUESTIONS})
