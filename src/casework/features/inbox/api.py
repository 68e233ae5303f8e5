"""Routes for questions and answers."""

from typing import Annotated, Any, Literal

from fastapi import Body
from pydantic import AwareDatetime, BaseModel

from casework.core.model.clock import to_micros
from casework.core.model.records import Line, Page, QuestionKind, QuestionRecord
from casework.features.inbox import service
from casework.features.inbox.store import InboxFilter
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor, Search

router = api_router("inbox")


class Assignment(BaseModel):
    assignee: Line | None


@router.get("/inbox")
async def list_inbox(
    actor: CurrentActor,
    paging: Paging,
    job_id: str | None = None,
    mission_id: str | None = None,
    kind: QuestionKind | None = None,
    assignee: str | None = None,
    title: str | None = None,
    search: Search = "",
    due_before: AwareDatetime | None = None,
    sort: Literal["job", "due"] = "job",
) -> Page[QuestionRecord]:
    """The open questions. `job_id` takes in the jobs that it delegated, and an empty `assignee` is nobody."""
    due = None if due_before is None else to_micros(due_before)
    return await service.listing(
        actor, InboxFilter(job_id, mission_id, kind, assignee, title, search, due, sort == "due"), paging
    )


@router.post("/steps/{step_id}/answer")
async def answer_question(
    actor: CurrentActor, step_id: str, values: Annotated[Any, Body()], asked_at: AwareDatetime | None = None
) -> QuestionRecord:
    """The body is the form's values. 409 if it is already answered, or was asked again after `asked_at`."""
    return await service.answer(actor, step_id, values, asked_at)


@router.post("/answers")
async def answer_questions(actor: CurrentActor, answers: service.Answers) -> service.Answered:
    return await service.answer_many(actor, answers)


@router.post("/steps/{step_id}/assign")
async def assign_question(actor: CurrentActor, step_id: str, to: Assignment) -> QuestionRecord:
    return await service.assign(actor, step_id, to.assignee and to.assignee.lower())
