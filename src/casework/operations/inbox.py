"""Reading and answering the questions that wait for a person."""

from typing import Any

from pydantic import BaseModel

from casework.ledger.changes import questions as changes
from casework.ledger.queries import questions as queries
from casework.ledger.queries.common import Window
from casework.ledger.queries.questions import InboxFilter
from casework.model import json_text, limits
from casework.model.errors import FieldError, Invalid
from casework.model.records import Page, QuestionRecord
from casework.operations.workspace import Workspace
from casework.runtime.classes import find_class
from casework.runtime.forms import form_for

_SUBJECT = "The answer"


async def listing(workspace: Workspace, wanted: InboxFilter, window: Window) -> Page[QuestionRecord]:
    return await workspace.ledger.read(queries.inbox, wanted, window)


async def size(workspace: Workspace, wanted: InboxFilter) -> int:
    return await workspace.ledger.read(queries.inbox_size, wanted)


async def get(workspace: Workspace, step_id: str) -> QuestionRecord:
    return await workspace.ledger.read(queries.one, step_id)


async def answer(workspace: Workspace, step_id: str, values: Any, by: str) -> QuestionRecord:
    """Give a question its one answer. A second one raises `Conflict`."""
    question = await get(workspace, step_id)
    if not question.open:
        raise changes.already_closed(question.answered_by)
    stored = _accept(workspace, question, values)
    limits.check_size(_SUBJECT, len(stored.encode()), limits.VALUE_BYTES, "Send less.")
    result: str | None = stored
    if question.kind == "unsure":
        result = json_text.dump(values.get("result")) if values["happened"] else None
    await workspace.ledger.write(changes.answer, step_id, stored, by, result)
    return await get(workspace, step_id)


def _accept(workspace: Workspace, question: QuestionRecord, values: Any) -> str:
    """Check with the form's own validators, unless the code no longer has the form that was shown."""
    model = (
        find_class(question.form_name, BaseModel, workspace.roster.modules) if question.form_name else None
    )
    if model is not None and form_for(model).schema == question.form_schema:
        return form_for(model).accept(_SUBJECT, values)
    if faults := _schema_faults(question.form_schema, values):
        raise Invalid.listing(f"{_SUBJECT} is not valid", faults)
    return json_text.dump(values)


def _schema_faults(schema: dict[str, Any], values: Any) -> list[FieldError]:
    from jsonschema import Draft202012Validator as Validator  # slow to import, and seldom needed

    faults: dict[FieldError, None] = {}
    for error in Validator(schema, format_checker=Validator.FORMAT_CHECKER).iter_errors(values):
        place = [str(part) for part in error.absolute_path]
        if error.validator == "required":
            missing = (name for name in error.validator_value if name not in error.instance)
            faults |= {FieldError(".".join([*place, name]), "Field required"): None for name in missing}
        else:
            faults[FieldError(".".join(place), error.message[-300:])] = None
    return list(faults)
