"""Routes for questions and answers."""

from typing import Annotated, Any

from fastapi import Body

from casework.ledger.queries.questions import InboxFilter
from casework.model.records import Page, QuestionKind, QuestionRecord
from casework.operations import inbox
from casework.operations.workspace import OWNER
from casework.web.api.common import Paging, api_router
from casework.web.given import TheWorkspace

router = api_router("inbox")


@router.get("/inbox")
async def list_inbox(
    workspace: TheWorkspace,
    window: Paging,
    job_id: str | None = None,
    mission_id: str | None = None,
    kind: QuestionKind | None = None,
    assignee: str | None = None,
) -> Page[QuestionRecord]:
    """The open questions. `job_id` takes in the jobs that it delegated."""
    return await inbox.listing(workspace, InboxFilter(job_id, mission_id, kind, assignee), window)


@router.post("/steps/{step_id}/answer")
async def answer_question(
    workspace: TheWorkspace, step_id: str, values: Annotated[Any, Body()]
) -> QuestionRecord:
    """The body is the form's values. 409 if the question is already answered."""
    return await inbox.answer(workspace, step_id, values, OWNER)
