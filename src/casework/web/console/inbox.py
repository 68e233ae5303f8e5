"""The inbox, and answering from any page."""

from fastapi import APIRouter, Request, Response

from casework.ledger.queries.common import Window
from casework.ledger.queries.questions import InboxFilter
from casework.model.errors import CaseworkError
from casework.model.fields import form_of
from casework.operations import inbox, jobs
from casework.operations.workspace import OWNER
from casework.web import problems
from casework.web.console.drawing import go_to, link, page
from casework.web.console.forms import Filled
from casework.web.given import TheWorkspace

router = APIRouter()


@router.get("/inbox")
async def inbox_page(
    workspace: TheWorkspace, job_id: str | None = None, after: str | None = None
) -> Response:
    return await page(
        workspace,
        "inbox.html",
        job=await jobs.get(workspace, job_id) if job_id else None,
        questions=await inbox.listing(workspace, InboxFilter(job_id), Window(after, 25)),
        total=await inbox.size(workspace, InboxFilter(job_id)),
        here=link("/inbox", job_id=job_id, after=after),
    )


@router.post("/steps/{step_id}/answer")
async def answer(workspace: TheWorkspace, request: Request, step_id: str) -> Response:
    question = await inbox.get(workspace, step_id)
    filled = await Filled.receive(request, form_of(question.form_schema))
    back = filled.text("back") or "/inbox"
    try:
        await inbox.answer(workspace, step_id, await filled.values(), OWNER)
    except CaseworkError as error:
        filled.refuse(error)
        question, status = await inbox.get(workspace, step_id), problems.describe(error).status
        return await page(workspace, "question.html", status, question=question, filled=filled, back=back)
    return go_to(back)
