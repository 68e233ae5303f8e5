"""The inbox, one question's page, and answering many at once."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic import AwareDatetime

from casework.core.ledger.queries.common import FULL_PAGE, PageRequest
from casework.core.model import limits
from casework.core.model.clock import DAY
from casework.core.model.errors import CaseworkError, Conflict, Invalid
from casework.core.model.records import QuestionRecord
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.inbox import service
from casework.features.inbox.step_parts import documents_for, parts_for
from casework.features.inbox.store import COUNTED_MATCHES, InboxFilter
from casework.features.people import service as people
from casework.web import problems
from casework.web.dependencies import CurrentActor, Search
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import link, local, page, redirect_to

router = page_router()


@router.get("/inbox")
async def inbox_page(
    actor: CurrentActor,
    job_id: str = "",
    mission_id: str = "",
    search: Search = "",
    who: Literal["", "me", "nobody"] = "",
    due: Literal["", "late", "day"] = "",
    after: str | None = None,
) -> Response:
    now, chosen = (
        actor.ledger.clock.now(),
        {"job_id": job_id, "mission_id": mission_id, "search": search, "who": who, "due": due},
    )
    wanted = InboxFilter(
        job_id or None,
        mission_id or None,
        assignee={"me": actor.who.email, "nobody": ""}.get(who),
        search=search,
        due_before={"late": now, "day": now + DAY}.get(due),
        by_due_time=True,
    )
    questions = await service.listing(actor, wanted, PageRequest(after, 25))
    return await page(
        actor,
        "inbox.html",
        job=await actor.job(job_id) if job_id else None,
        missions=(await missions.listing(actor, FULL_PAGE)).items,
        questions=questions,
        parts=await parts_for(actor, questions.items),
        most_counted=COUNTED_MATCHES,
        total=await service.size(actor, wanted) if after or questions.next else len(questions.items),
        chosen=chosen,
        here=link("/inbox", **chosen, after=after),
        section="inbox",
    )


@router.get("/steps/{step_id}")
async def question_page(actor: CurrentActor, step_id: str, back: str = "/inbox") -> Response:
    question = await service.get(actor, step_id)
    return (
        await _question(actor, step_id, None, back, 200)
        if question.open
        else redirect_to(f"/cases/{question.case_id}")
    )


@router.post("/steps/{step_id}/answer")
async def answer(
    actor: CurrentActor, request: Request, step_id: str, asked_at: AwareDatetime | None = None
) -> Response:
    question = await service.get(actor, step_id)
    actor.who.require(Role.REVIEWER)
    filled = await BoundForm.receive(actor, request, question.form_schema)
    back = filled.text("back") or "/inbox"
    try:
        await service.answer(actor, step_id, await filled.values(), asked_at)
    except CaseworkError as error:
        filled.refuse(error)
        return await _question(actor, step_id, filled, back, problems.describe(error).status)
    return redirect_to(back)


@router.post("/steps/{step_id}/assign")
async def assign(actor: CurrentActor, request: Request, step_id: str) -> Response:
    sent = await request.form(max_files=0)
    await service.assign(actor, step_id, clean_title(sent.get("assignee", "")) or None)
    return redirect_to(str(sent.get("back", "/inbox")))


@router.get("/answers")
async def many_page(
    actor: CurrentActor,
    like: str = "",
    step_id: Annotated[list[str] | None, Query()] = None,
    back: str = "/inbox",
) -> Response:
    questions = (
        await service.alike(actor, like)
        if like
        else await service.several(actor, (step_id or [])[: limits.SELECTION])
    )
    actor.who.require(Role.REVIEWER)
    if not questions:
        raise Invalid("No open question is selected. Go back and tick the ones that you mean.")
    return await _many(actor, questions, BoundForm.showing(_shared_form(questions[0])), back, 200)


@router.post("/answers")
async def answer_many(
    actor: CurrentActor, request: Request, like: str, asked_at: AwareDatetime | None = None
) -> Response:
    first = await service.get(actor, like)
    actor.who.require(Role.REVIEWER)
    filled = await BoundForm.receive(actor, request, _shared_form(first))
    step_ids, back = filled.sent.getlist("step_id")[: limits.SELECTION], filled.text("back") or "/inbox"
    try:
        done = await service.answer_many(
            actor,
            checked(
                service.Answers, {"step_ids": step_ids, "values": await filled.values(), "asked_at": asked_at}
            ),
        )
        if done.refused:
            why = next(iter(done.refused.values()))
            raise Conflict(f"{len(done.answered):,} got your answer. Those below did not. {why}")
    except CaseworkError as error:
        filled.refuse(error)
        shown = await service.several(actor, list(done.refused) if isinstance(error, Conflict) else step_ids)
        return await _many(actor, shown or [first], filled, back, problems.describe(error).status)
    return redirect_to(back)


async def _question(actor: Actor, step_id: str, filled: BoundForm | None, back: str, status: int) -> Response:
    question = await service.get(actor, step_id)
    parts = await parts_for(actor, [question])
    parts.forms[step_id] = filled or parts.forms[step_id]
    able = [
        it
        for it in (await people.of_mission(actor, question.mission_id, FULL_PAGE)).items
        if it.role.covers(Role.REVIEWER)
    ]
    about = {"question": question, "parts": parts, "people": able, "back": local(back), "section": "inbox"}
    return await page(actor, "question.html", status, **about)


async def _many(
    actor: Actor, questions: list[QuestionRecord], filled: BoundForm, back: str, status: int
) -> Response:
    alike = [question for question in questions if service.are_alike(question, questions[0])]
    about = {
        "questions": alike,
        "parts": await documents_for(actor, alike),
        "editor": service.editor_of(questions[0]),
        "unlike": len(questions) - len(alike),
        "back": local(back),
        "section": "inbox",
    }
    return await page(actor, "answers.html", status, filled=filled, **about)


def _shared_form(question: QuestionRecord) -> dict[str, Any]:
    """Return a question's form without its document field, since each question keeps its own document
    unedited.
    """
    schema, editor = question.form_schema, service.editor_of(question)
    if editor is None:
        return schema
    return schema | {"properties": {k: v for k, v in schema["properties"].items() if k != editor}}
