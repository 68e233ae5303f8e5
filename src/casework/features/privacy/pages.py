"""The page on which an admin erases a person. The text is only ever posted, so it is in no address."""

from fastapi import Request, Response

from casework.core.model.errors import Conflict, Invalid
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.features.privacy import service
from casework.features.privacy.models import ErasureRequest
from casework.web import problems
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST
from casework.web.downloads import serve_export
from casework.web.page_routing import page_router, shown_once
from casework.web.rendering import page, redirect_to

router = page_router()


@router.api_route("/erasure", methods=GET_AND_POST)
async def erasure_page(actor: CurrentActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)
    if request.method == "GET":
        return await page(actor, "erasure.html")
    sent = await request.form(max_files=0)
    text, intent = str(sent.get("text", "")), sent.get("intent")
    try:
        wanted = checked(ErasureRequest, {"text": text, "dry_run": intent != "erase"})
        if intent == "export":
            return serve_export(await service.export_of(actor, wanted))
        found = await service.erase(actor, wanted)
    except (Conflict, Invalid) as error:
        return await page(actor, "erasure.html", problems.describe(error).status, text=text, problem=error)
    if not found.dry_run:
        shown_once(request, "/erasure")
    return await page(actor, "erasure.html", text=text * found.dry_run, found=found)


@router.post("/cases/{case_id}/delete")
async def delete_case(actor: CurrentActor, case_id: str) -> Response:
    await service.erase_case(actor, case_id)
    return redirect_to(f"/cases/{case_id}")
