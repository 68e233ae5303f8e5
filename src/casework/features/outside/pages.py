"""The page that a link leads to, and the operator's buttons for the link."""

import re
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile
from starlette.responses import HTMLResponse

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Conflict, NotFound, TooLarge
from casework.features.files.previews import first_page
from casework.features.inbox.step_parts import parts_for
from casework.features.outside import service
from casework.features.outside.service import Visit
from casework.web import problems
from casework.web.dependencies import CurrentActor, CurrentWorkspace
from casework.web.downloads import serve
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import redirect_to, render

router = page_router()
# These routes check the link before they read a form, and a question takes only one answer anyway.
guest_router = APIRouter()

# Text is escaped before it reaches a page, so a bare quotation mark belongs to one of our own attributes.
_ADDRESS_OF_A_FILE = re.compile(rb'(\s(?:href|src)="[^"]*?)/api/(?:files|outputs)/')


@router.post("/steps/{step_id}/link/resend")
async def resend(actor: CurrentActor, step_id: str, back: str = "/inbox") -> Response:
    await service.resend(actor, step_id)
    return redirect_to(back)


@router.post("/steps/{step_id}/link/revoke")
async def revoke(actor: CurrentActor, step_id: str, back: str = "/inbox") -> Response:
    await service.revoke(actor, step_id)
    return redirect_to(back)


@guest_router.api_route("/ask/{token}", methods=["GET", "HEAD", "POST"])
async def question_page(workspace: CurrentWorkspace, request: Request, token: str) -> Response:
    try:
        visit = await service.visit(workspace, token)
    except NotFound as error:
        return _render(token, 404, title="This link does not work", notice=str(error))
    if request.method == "POST" and visit.question.open:
        return await _take_answer(visit, request, token)
    return await _draw(visit, token, None, 409 if request.method == "POST" else 200)


@guest_router.get("/ask/{token}/files/{file_id}")
async def file(workspace: CurrentWorkspace, token: str, file_id: str, download: bool = False) -> Response:
    output, source = await service.content(await service.visit(workspace, token), file_id)
    return serve(source, output.saved_as, output.media_type, download=download)


@guest_router.get("/ask/{token}/files/{file_id}/picture")
async def picture(workspace: CurrentWorkspace, token: str, file_id: str) -> Response:
    drawn = await first_page(await service.content(await service.visit(workspace, token), file_id))
    return serve(drawn.content, "page.jpg", drawn.media_type, download=False)


async def _take_answer(visit: Visit, request: Request, token: str) -> Response:
    sent = await request.form(
        max_files=limits.LINK_UPLOADS * 2, max_fields=10_000, max_part_size=limits.REQUEST_BYTES
    )
    files = [it for _, it in sent.multi_items() if isinstance(it, UploadFile) and it.filename]
    refusal = None
    try:
        await service.check_room_for(visit, [it.size or 0 for it in files])
    except TooLarge as error:
        refusal = error
    filled = await BoundForm.receive(
        visit.guest, request, visit.question.form_schema, with_uploads=refusal is None
    )
    try:
        if refusal:
            raise refusal
        await service.answer(visit, await filled.values())
    except Conflict:
        pass  # It has been answered or closed meanwhile, which the page then says.
    except CaseworkError as error:
        filled.refuse(error)
        return await _draw(visit, token, filled, problems.describe(error).status)
    return redirect_to(f"/ask/{token}")


async def _draw(visit: Visit, token: str, filled: BoundForm | None, status: int) -> Response:
    question = visit.question
    if question.open:
        parts = await parts_for(visit.reader, [question])
        parts.forms[question.step_id] = filled or parts.forms[question.step_id]
        return _render(token, status, title=question.title, question=question, parts=parts)
    if question.answered_by == question.outside:
        again = " A question takes only one answer, so the first one counts." * (status != 200)
        return _render(token, status, title="Thank you", notice=f"Your answer has been received.{again}")
    return _render(token, status, title="This question is closed", notice="It needs no answer any more.")


def _render(token: str, status: int, **context: Any) -> Response:
    """Draw the page with the console's own parts, and lead their addresses of files through the link."""
    html = bytes(render("outside.html", **context).body)
    html = _ADDRESS_OF_A_FILE.sub(lambda found: found[1] + f"/ask/{token}/files/".encode(), html)
    return HTMLResponse(html, status, {"x-robots-tag": "noindex"})


router.include_router(guest_router)
