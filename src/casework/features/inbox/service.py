"""Read, assign and answer the questions that wait for a person."""

import asyncio
import json
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from casework.core.ledger.changes import questions as changes
from casework.core.ledger.queries.common import PageRequest
from casework.core.model import json_text, limits
from casework.core.model.clock import to_micros
from casework.core.model.errors import Conflict, Forbidden, Invalid
from casework.core.model.fields import document_field
from casework.core.model.records import Page, QuestionRecord, Selection
from casework.core.model.roles import Role
from casework.core.model.text import clean
from casework.core.runtime.project import recorded_forms
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.features.approvals import store as approvals
from casework.features.budgets import service as budgets
from casework.features.files import service as files
from casework.features.inbox import store
from casework.features.inbox.redaction import redact_questions
from casework.features.inbox.store import AcceptedAnswer, InboxFilter
from casework.features.inbox.suggestions import corrected_fields
from casework.features.people import store as people_store
from casework.features.people.sessions import principal_of
from casework.features.rules import enforcement


class Answers(BaseModel):
    model_config = ConfigDict(extra="forbid")

    step_ids: Selection = Field(description="Questions with the same title and form.")
    values: Any
    asked_at: AwareDatetime | None = Field(
        default=None, description="Refuse those that were asked again after this."
    )


class Answered(BaseModel):
    answered: list[str]
    refused: dict[str, str] = Field(
        description="Those that were no longer open or not yours to answer, each with the reason."
    )


async def listing(actor: Actor, wanted: InboxFilter, paging: PageRequest) -> Page[QuestionRecord]:
    page = await actor.ledger.read(store.inbox, actor.missions, wanted, paging)
    redact_questions(actor, page.items)
    return page


async def size(actor: Actor, wanted: InboxFilter) -> int:
    return await actor.ledger.read(store.inbox_size, actor.missions, wanted)


async def get(actor: Actor, step_id: str) -> QuestionRecord:
    return (await several(actor, [step_id]))[0]


async def several(actor: Actor, step_ids: list[str]) -> list[QuestionRecord]:
    questions = await actor.ledger.read(store.several, actor.missions, step_ids)
    redact_questions(actor, questions)
    return questions


async def alike(actor: Actor, step_id: str) -> list[QuestionRecord]:
    """Return the open questions of the same job that have this question's title and form."""
    model = await get(actor, step_id)
    same = await listing(
        actor, InboxFilter(model.job_id, title=model.title), PageRequest(limit=limits.SELECTION)
    )
    return [question for question in same.items if are_alike(question, model)]


def are_alike(one: QuestionRecord, other: QuestionRecord) -> bool:
    return (one.title, one.kind, one.form_schema) == (other.title, other.kind, other.form_schema)


def editor_of(question: QuestionRecord) -> str | None:
    """Return the name of the field in which a question's document is edited, if it has such a field and a
    document.
    """
    field = document_field(question.form_schema) if question.document_id else None
    return field.name if field else None


async def document_text(actor: Actor, question: QuestionRecord) -> str:
    """Return the text of the document that a question puts under review."""
    content = await files.content(actor, question.document_id or "")
    return (await asyncio.to_thread(content.read)).decode(errors="replace")


async def answer(actor: Actor, step_id: str, values: Any, seen: datetime | None = None) -> QuestionRecord:
    """Give a question its one answer. A second one raises `Conflict`, and so does one to an earlier asking.

    `seen` is the `asked_at` that the person saw.
    """
    question = await get(actor, step_id)
    actor.who.require(Role.REVIEWER)
    if not question.open:
        raise changes.already_closed(question.answered_by)
    accepted = await accept(actor, question, values)
    if question.kind == "budget":
        await budgets.raise_for(actor, [step_id], values["limit"])
    else:
        await _commit(actor, question, accepted, seen)
    return await get(actor, step_id)


async def answer_many(actor: Actor, answers: Answers) -> Answered:
    """Give each the same answer. If it is not valid for one, none gets it."""
    questions = await several(actor, list(dict.fromkeys(answers.step_ids)))
    actor.who.require(Role.REVIEWER)
    if other := next((it for it in questions if not are_alike(it, questions[0])), None):
        raise Invalid(
            f"{questions[0].title!r} and {other.title!r} differ in title or form. Answer them apart."
        )
    accepted = [await accept(actor, question, answers.values) for question in questions]
    done = Answered(answered=[], refused={})
    if questions[0].kind == "budget":
        done.answered = [question.step_id for question in questions]
        await budgets.raise_for(actor, done.answered, answers.values["limit"])
        return done
    commits = [_commit(actor, *pair, answers.asked_at) for pair in zip(questions, accepted, strict=True)]
    for question, outcome in zip(
        questions, await asyncio.gather(*commits, return_exceptions=True), strict=True
    ):
        if outcome is None:
            done.answered.append(question.step_id)
        elif isinstance(outcome, Conflict | Forbidden):
            done.refused[question.step_id] = str(outcome)
        else:
            raise outcome
    return done


async def assign(actor: Actor, step_id: str, assignee: str | None) -> QuestionRecord:
    """Assign a question.

    An operator gives a question to anybody. A reviewer takes a free one, or gives theirs back.
    """
    question, me = await get(actor, step_id), actor.who.email
    own_business = {question.assignee, assignee} <= {me, None}
    actor.who.require(Role.REVIEWER if own_business else Role.OPERATOR)
    if assignee not in (me, None):
        account = await actor.ledger.read(people_store.account, assignee or "")
        who = account and account.person.status != "disabled" and principal_of(account.person)
        if not (who and who.sees(question.mission_id) and who.role.covers(Role.REVIEWER)):
            raise Invalid(f"{assignee} cannot answer in this mission. Choose one of its people.")
    if (
        assignee
        and question.terms
        and await actor.ledger.read(approvals.why_not_allowed, question.terms, assignee)
    ):
        raise Invalid(f"{assignee} may not answer this question. Choose somebody who may.")
    audit_entry = actor.audit_entry("question.assign", step_id, question.mission_id, assignee=assignee)
    await actor.write(
        audit_entry, store.assign, step_id, assignee, assignee not in (me, None, question.assignee)
    )
    return await get(actor, step_id)


async def accept(actor: Actor, question: QuestionRecord, values: Any) -> AcceptedAnswer:
    """Check the values of an answer, and return what is to be stored of it."""
    editor = editor_of(question)
    if editor and isinstance(values, dict) and editor not in values:
        values = values | {editor: await document_text(actor, question)}
    registry, schema = actor.workspace.registry, question.form_schema
    stored = recorded_forms.accept(registry, "The answer", question.form_name, schema, values)
    result: str | None = stored
    if question.kind == "unsure":
        usual = schema["properties"].get("result", {}).get("default")
        result = json_text.dump(values.get("result", usual)) if values["happened"] else None
    document = await document_text(actor, question) if editor else None
    changed = corrected_fields(registry, question.form_name, schema, question.initial, document, stored)
    return AcceptedAnswer(stored, result, await uploads.named_in(actor, schema, stored), changed)


async def _commit(
    actor: Actor, question: QuestionRecord, accepted: AcceptedAnswer, seen: datetime | None
) -> None:
    stored, step_id, by = accepted.values, question.step_id, actor.who.email
    if seen is not None and question.asked_at > seen:
        raise changes.asked_anew()
    if question.kind not in ("rule", "approval"):
        audit_entry = actor.audit_entry("question.answer", step_id, question.mission_id)
        may_fail = question.kind == "unsure" and "run_again" in question.form_schema["properties"]
        fails = may_fail and accepted.result is None and json.loads(stored).get("run_again") is False
        return await actor.write(audit_entry, store.answer, step_id, accepted, by, fails)
    values = json.loads(stored)
    approved, note = values["approved"], clean(values.get("note", ""), limits.ERROR_CHARS)
    audit_entry = actor.audit_entry(
        "step.approve" if approved else "step.refuse", step_id, question.mission_id
    )
    if question.kind == "approval":
        return await actor.write(audit_entry, store.approve, step_id, stored, by, approved, note)
    await actor.write(
        audit_entry, enforcement.answer, step_id, to_micros(question.asked_at), stored, by, approved, note
    )
