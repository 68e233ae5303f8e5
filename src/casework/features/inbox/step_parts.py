"""Gather what `steps.html` needs beside the records: the previews of outputs, and the forms of questions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from casework.core.model.records import OutputRecord, QuestionRecord, StepRecord
from casework.core.workspace.actor import Actor
from casework.features.approvals import store as approvals
from casework.features.files import service as files
from casework.features.files.previews import Preview, preview_of
from casework.features.inbox import service
from casework.web.forms import BoundForm

_PREVIEWS = 20
_DOCUMENTS = 100


@dataclass
class StepParts:
    """The previews, forms and documents of a page, each by the id of its output or its step."""

    previews: dict[str, Preview | None] = field(default_factory=dict)
    forms: dict[str, BoundForm] = field(default_factory=dict)
    documents: dict[str, OutputRecord] = field(default_factory=dict)
    """These documents are shown and not edited."""
    refusals: dict[str, str | None] = field(default_factory=dict)
    """This says why the terms of a question do not let this person answer it."""


async def parts_of(actor: Actor, steps: Sequence[StepRecord]) -> StepParts:
    parts = await parts_for(actor, (step.question for step in steps if step.question and step.question.open))
    for output in islice((output for step in steps for output in step.outputs), _PREVIEWS):
        parts.previews[output.id] = await preview_of(actor, output)
    return parts


async def parts_for(actor: Actor, questions: Iterable[QuestionRecord]) -> StepParts:
    parts = StepParts()
    for question in questions:
        if question.terms is not None:
            why = await actor.ledger.read(approvals.why_not_allowed, question.terms, actor.who.email)
            parts.refusals[question.step_id] = why
        if editor := service.editor_of(question):
            text = {editor: await service.document_text(actor, question)}
            parts.forms[question.step_id] = BoundForm.showing(
                question.form_schema, text | (question.initial or {})
            )
            continue
        parts.forms[question.step_id] = BoundForm.showing(question.form_schema, question.initial)
        if question.document_id:
            output = parts.documents[question.step_id] = (
                await files.content(actor, question.document_id)
            ).output
            parts.previews[output.id] = await preview_of(actor, output)
    return parts


async def documents_for(actor: Actor, questions: Sequence[QuestionRecord]) -> StepParts:
    """Return the documents that the first of these questions put under review, with their previews."""
    parts = StepParts()
    for question in questions[:_DOCUMENTS]:
        if question.document_id:
            output = parts.documents[question.step_id] = (
                await files.content(actor, question.document_id)
            ).output
            parts.previews[output.id] = await preview_of(actor, output)
    return parts
