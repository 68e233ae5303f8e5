"""The inbox, one question's page, and answering many at once."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic import AwareDatetime

from casework.ledger.queries.common import FULL_PAGE, Window
from casework.ledger.queries.questions import InboxFilter
from casework.model import limits
from casework.model.clock import DAY
from casework.model.errors import CaseworkError, Conflict, Invalid
from casework.model.people import Role
from casework.model.records import QuestionRecord
from casework.model.text import clean_title
from casework.operations import inbox, missions, people
from casework.operations.actor import Actor
from casework.runtime.forms import checked
from casework.web import problems
from casework.web.console.drawing import go_to, link, local, page
from casework.web.console.forms import Filled
from casework.web.console.repeats import page_router
from casework.web.console.steps import documents_for, parts_for
from casework.web.given import Search, TheActor

router = page_router()


@router.get("/inbox")
async def inbox_page(
    actor: TheActor,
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
    questions = await inbox.listing(actor, wanted, Window(after, 25))
    return await page(
        actor,
        "inbox.html",
        job=await actor.job(job_id) if job_id else None,
        missions=(await missions.listing(actor, FULL_PAGE)).items,
        questions=questions,
        parts=await parts_for(actor, questions.items),
        total=await inbox.size(actor, wanted) if after or questions.next else len(questions.items),
        chosen=chosen,
        here=link("/inbox", **chosen, after=after),
        section="inbox",
    )


@router.get("/steps/{step_id}")
async def question_page(actor: TheActor, step_id: str, back: str = "/inbox") -> Response:
    question = await inbox.get(actor, step_id)
    return (
        await _question(actor, step_id, None, back, 200)
        if question.open
        else go_to(f"/cases/{question.case_id}")
    )


@router.post("/steps/{step_id}/answer")
async def answer(
    actor: TheActor, request: Request, step_id: str, asked_at: AwareDatetime | None = None
) -> Response:
    question = await inbox.get(actor, step_id)
    actor.who.require(Role.REVIEWER)
    filled = await Filled.receive(actor, request, question.form_schema)
    back = filled.text("back") or "/inbox"
    try:
        await inbox.answer(actor, step_id, await filled.values(), asked_at)
    except CaseworkError as error:
        filled.refuse(error)
        return await _question(actor, step_id, filled, back, problems.describe(error).status)
    return go_to(back)


@router.post("/steps/{step_id}/assign")
async def assign(actor: TheActor, request: Request, step_id: str) -> Response:
    sent = await request.form(max_files=0)
    await inbox.assign(actor, step_id, clean_title(sent.get("assignee", "")) or None)
    return go_to(str(sent.get("back", "/inbox")))


@router.get("/answers")
async def many_page(
    actor: TheActor,
    like: str = "",
    step_id: Annotated[list[str] | None, Query()] = None,
    back: str = "/inbox",
) -> Response:
    questions = (
        await inbox.alike(actor, like)
        if like
        else await inbox.several(actor, (step_id or [])[: limits.SELECTION])
    )
    actor.who.require(Role.REVIEWER)
    if not questions:
        raise Invalid("No open question is selected. Go back and tick the ones that you mean.")
    return await _many(actor, questions, Filled.showing(_shared_form(questions[0])), back, 200)


@router.post("/answers")
async def answer_many(
    actor: TheActor, request: Request, like: str, asked_at: AwareDatetime | None = None
) -> Response:
    first = await inbox.get(actor, like)
    actor.who.require(Role.REVIEWER)
    filled = await Filled.receive(actor, request, _shared_form(first))
    step_ids, back = filled.sent.getlist("step_id")[: limits.SELECTION], filled.text("back") or "/inbox"
    try:
        done = await inbox.answer_many(
            actor,
            checked(
                inbox.Answers, {"step_ids": step_ids, "values": await filled.values(), "asked_at": asked_at}
            ),
        )
        if done.refused:
            raise Conflict(
                f"{len(done.answered):,} got your answer. Those below were already closed, and did not."
            )
    except CaseworkError as error:
        filled.refuse(error)
        shown = await inbox.several(actor, list(done.refused) if isinstance(error, Conflict) else step_ids)
        return await _many(actor, shown or [first], filled, back, problems.describe(error).status)
    return go_to(back)


async def _question(actor: Actor, step_id: str, filled: Filled | None, back: str, status: int) -> Response:
    question = await inbox.get(actor, step_id)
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
    actor: Actor, questions: list[QuestionRecord], filled: Filled, back: str, status: int
) -> Response:
    alike = [question for question in questions if inbox.are_alike(question, questions[0])]
    about = {
        "questions": alike,
        "parts": await documents_for(actor, alike),
        "editor": inbox.editor_of(questions[0]),
        "unlike": len(questions) - len(alike),
        "back": local(back),
        "section": "inbox",
    }
    return await page(actor, "answers.html", status, filled=filled, **about)


def _shared_form(question: QuestionRecord) -> dict[str, Any]:
    """Each question keeps its own document, unedited."""
    schema, editor = question.form_schema, inbox.editor_of(question)
    if editor is None:
        return schema
    return schema | {"properties": {k: v for k, v in schema["properties"].items() if k != editor}}
