"""The Knowledge tab of a mission, the form for a page, and the page that a citation opens."""

import asyncio
import re
from typing import Any

from fastapi import Request, Response
from starlette.datastructures import UploadFile

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.model.errors import Conflict, Invalid, ModelError
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.features.knowledge import service
from casework.features.knowledge.api import Words
from casework.features.knowledge.models import NewPage
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import mission_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()

_TEXT = {
    "type": "string",
    "format": "long-text",
    "description": "In Markdown. Headings help searches to find a part.",
}


@router.get("/missions/{mission_id}/knowledge")
async def knowledge_page(
    actor: CurrentActor, mission_id: str, q: Words = "", after: str | None = None
) -> Response:
    shown: dict[str, Any] = mission_frame(actor, await actor.mission(mission_id), "/knowledge") | {"q": q}
    if not q.strip():
        shown["documents"] = await service.listing(actor, mission_id, PageRequest(after))
    else:
        try:
            shown["found"] = await service.search(actor, mission_id, q, 20)
        except ModelError as error:
            shown |= {"found": [], "problem": str(error)}
    return await page(actor, "knowledge.html", **shown)


@router.post("/missions/{mission_id}/knowledge")
async def upload(actor: CurrentActor, request: Request, mission_id: str) -> Response:
    await actor.mission(mission_id, Role.OPERATOR)
    async with request.form(max_files=limits.SELECTION) as form:
        files = [it for it in form.getlist("file") if isinstance(it, UploadFile) and it.filename]
        if empty := next((it for it in files if not it.size), None):
            raise Invalid(
                f"{empty.filename} is empty, so nothing was uploaded. Choose the files again without it."
            )
        if not files:
            raise Invalid("Choose at least one file.")
        for it in files:
            await service.upload(actor, mission_id, it.filename or "", await it.read())
    return redirect_to(f"/missions/{mission_id}/knowledge")


@router.api_route("/missions/{mission_id}/knowledge/page", methods=GET_AND_POST)
async def write_page(
    actor: CurrentActor, request: Request, mission_id: str, document_id: str | None = None
) -> Response:
    mission, back = await actor.mission(mission_id, Role.OPERATOR), f"/missions/{mission_id}/knowledge"
    schema, title = schema_of(("name", "text"), name={"type": "string"}, text=_TEXT), "Write a page"
    known: dict[str, Any] = {"version": 0}
    shown = {}
    if document_id is not None:
        if not (old := await service.get(actor, mission_id, document_id)).is_page:
            raise Conflict(f"{old.name} is a file. To change it, upload one with the same name.")
        path, _, _ = await service.file_of(actor, mission_id, document_id)
        schema, title = schema_of(("text",), text=_TEXT), old.name
        known = {"name": old.name, "version": old.version}
        shown = {"text": (await asyncio.to_thread(path.read_bytes)).decode()}

    async def submit(values: Any, _: BoundForm) -> Response:
        await service.write_page(actor, mission_id, checked(NewPage, values | known))
        return redirect_to(back)

    trail = trail_to(mission) | {back: "Knowledge"}
    return await dialog(
        actor, request, schema, submit, shown, title=title, button="Save page", trail=trail, back=back
    )


@router.post("/missions/{mission_id}/knowledge/{document_id}/delete")
async def delete(actor: CurrentActor, mission_id: str, document_id: str) -> Response:
    await service.delete(actor, mission_id, document_id)
    return redirect_to(f"/missions/{mission_id}/knowledge")


@router.get("/passages/{passage_id}")
async def passage_page(actor: CurrentActor, passage_id: str, quote: Words = "") -> Response:
    """Show a passage, with the words that were quoted of it marked."""
    passage = await service.passage(actor, passage_id)
    any_mission = min(actor.missions) if actor.missions else actor.workspace.default_mission_id
    words = re.findall(r"[^\W_]+", quote)[: limits.QUERY_TERMS]
    quoted = re.search(r"[\W_]*+".join(words), passage.text, re.IGNORECASE) if words else None
    start, end = quoted.span() if quoted else (0, 0)
    parts = passage.text[:start], passage.text[start:end], passage.text[end:]
    return await page(
        actor,
        "passage.html",
        passage=passage,
        parts=parts,
        base=f"/missions/{passage.mission_id or any_mission}/knowledge",
    )
