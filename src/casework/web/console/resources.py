"""The pages of a mission's resource: its rows, one row, and importing."""

import contextlib
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData, UploadFile

from casework.ledger.queries.common import Window
from casework.model import limits
from casework.model.errors import CaseworkError, Conflict, Invalid
from casework.model.fields import form_of
from casework.model.people import Role
from casework.operations import files, imports, resources
from casework.operations.actor import Actor
from casework.runtime.forms import checked
from casework.runtime.resources import Shape
from casework.tables.doubts import QUESTIONS
from casework.web import problems
from casework.web.console.controls import ABSENT
from casework.web.console.dialogs import BOTH, dialog
from casework.web.console.drawing import go_to, link, page
from casework.web.console.forms import Filled
from casework.web.console.frames import mission_frame, trail_to
from casework.web.given import Search, TheActor

router = APIRouter(prefix="/missions/{mission_id}/resources/{resource}")


@router.get("")
async def rows_page(
    actor: TheActor, mission_id: str, resource: str, search: Search = "", after: str | None = None
) -> Response:
    shape = await resources.shape(actor, mission_id, resource)
    return await page(
        actor,
        "rows.html",
        **await mission_frame(actor, await actor.mission(mission_id), f"/resources/{resource}"),
        shape=shape,
        columns=form_of(shape.form.schema).children,
        rows=await resources.rows(actor, mission_id, resource, search, Window(after, 50)),
        total=await resources.size(actor, mission_id, resource, search),
        search=search,
    )


@router.api_route("/row", methods=BOTH)
async def row_page(
    actor: TheActor, request: Request, mission_id: str, resource: str, key: str | None = None
) -> Response:
    shape, about = await _around(actor, mission_id, resource)
    row = None if key is None else await resources.row(actor, mission_id, resource, key)

    async def submit(values: Any, filled: Filled) -> Response:
        change = checked(resources.RowChange, {"values": values, "revision": filled.text("revision") or None})
        try:
            await resources.save(actor, mission_id, resource, key, change)
        except Conflict:
            if row is not None:  # sending it again is then a choice to overwrite
                filled.sent["revision"], filled.sent["overtaken"] = str(row.revision), "yes"
            raise
        return go_to(about["back"])

    if row is not None:
        removal = {"action": link(f"{about['back']}/row/delete", key=key), "label": "Delete row"}
        about |= {
            "revision": row.revision,
            "latest": row.values,
            "removal": removal,
            "intro": f"Last changed by {row.updated_by}.",
        }
    values = row.values if row else ABSENT
    return await dialog(
        actor, request, shape.form.schema, submit, values, title=key or "New row", button="Save", **about
    )


@router.post("/row/delete")
async def remove_row(actor: TheActor, mission_id: str, resource: str, key: str) -> Response:
    await resources.delete(actor, mission_id, resource, key)
    return go_to(f"/missions/{mission_id}/resources/{resource}")


@router.api_route("/import", methods=BOTH)
async def import_page(actor: TheActor, request: Request, mission_id: str, resource: str) -> Response:
    shape, about = await _around(actor, mission_id, resource)
    about |= {"shape": shape, "columns": form_of(shape.form.schema).children}
    if request.method == "GET":
        return await page(actor, "import.html", **about)
    async with request.form(max_fields=10_000, max_part_size=limits.REQUEST_BYTES) as sent:
        try:
            about["table"] = table = await _table(actor, sent)
            if sent.get("intent") == "import":
                with contextlib.suppress(Invalid):  # the preview says why
                    about["done"] = await imports.run(actor, mission_id, resource, table)
                    return await page(actor, "import.html", **about)
            about["preview"] = await imports.preview(actor, mission_id, resource, table)
        except CaseworkError as error:
            problem = problems.describe(error)
            return await page(
                actor, "import.html", problem.status, **about, refusal=problem.detail, sent=sent
            )
    return await page(actor, "import.html", **about)


async def _around(actor: Actor, mission_id: str, resource: str) -> tuple[Shape[Any], dict[str, Any]]:
    shape, back = (
        await resources.shape(actor, mission_id, resource, Role.OPERATOR),
        f"/missions/{mission_id}/resources/{resource}",
    )
    return shape, {"back": back, "trail": trail_to(await actor.mission(mission_id)) | {back: shape.title}}


async def _table(actor: Actor, sent: FormData) -> imports.Import:
    """What was chosen or pasted is stored once, and the preview's form then names it."""
    upload, file_id = sent.get("file"), sent.get("file_id")
    if isinstance(upload, UploadFile) and upload.filename:
        file_id = (await files.upload(actor, upload.filename, await upload.read())).file_id
    elif not file_id:
        file_id = (await files.upload(actor, "pasted.txt", str(sent.get("text", "")).encode())).file_id
    pairs = zip(sent.getlist("heading"), sent.getlist("field"), strict=False)
    columns = {str(heading).replace("\r\n", "\n"): name or None for heading, name in pairs}
    return checked(
        imports.Import, {"file_id": file_id, "columns": columns} | {it: sent.get(it) for it in QUESTIONS}
    )
