"""Write Slack's messages. All text is `plain_text`, in which Slack reads no link, mention or formatting."""

import html
from collections.abc import Iterator
from itertools import islice
from typing import Any

from casework.core.model.files import files_in
from casework.core.model.records import QuestionRecord
from casework.core.model.text import clean, label

APPROVE, REFUSE = "approve", "refuse"

_SECTION_CHARS = 2_900
"""Slack takes 3,000 characters in a section."""
_LINES = 40

Message = dict[str, Any]


def has_buttons(question: QuestionRecord) -> bool:
    return question.kind in ("approval", "rule")


def notice(subject: str, lines: list[tuple[str, str]]) -> Message:
    """Return a message with a line for each text, and beside it a button that opens its address."""
    rows = (_section(text) | {"accessory": _link(url, f"open {at}")} for at, (text, url) in enumerate(lines))
    return _message(subject, [_section(subject), *rows])


def asking(question: QuestionRecord, recipient: str, console_url: str) -> Message:
    """Return the message for an open approval. Somebody who has approved it gets no more buttons."""
    blocks, terms = _about(question), question.terms
    if terms and terms.approvals > 1:
        who = f", from {', '.join(terms.approved_by)}" if terms.approved_by else ""
        blocks.append(_section(f"It has {len(terms.approved_by)} of {terms.approvals} approvals{who}."))
    buttons = [_button("Approve", APPROVE, "primary"), _button("Refuse", REFUSE, "danger")]
    if terms and recipient in terms.approved_by:
        buttons = []
    blocks.append(
        {"type": "actions", "elements": [*buttons, _link(f"{console_url}/steps/{question.step_id}")]}
    )
    return _message(_title(question), blocks)


def outcome(question: QuestionRecord | None, console_url: str) -> Message:
    """Return what takes the place of a message whose question is closed, deleted or asked anew."""
    if question is None:
        return _message(text := "This question has been deleted.", [_section(text)])
    if question.open:
        text = "This has been asked again since, so this message no longer counts."
    elif question.answered_by is None:
        text = "This was closed without an answer."
    elif question.answer["approved"]:
        people = (question.terms and question.terms.approved_by) or [question.answered_by]
        text = f"Approved by {', '.join(people)}."
    else:
        text = f"Refused by {question.answered_by}."
    said = _section(text) | {"accessory": _link(f"{console_url}/cases/{question.case_id}")}
    return _message(f"{_title(question)}. {text}", [*([] if question.open else _about(question)), said])


def escaped(text: str) -> str:
    """Return text for a message's `text`, where Slack takes what is between < and > for a mention."""
    return html.escape(text, quote=False)


def _title(question: QuestionRecord) -> str:
    return f"{question.case_title}: {question.title}"


def _about(question: QuestionRecord) -> list[dict[str, Any]]:
    lines = list(islice(_lines(question.show, ""), _LINES + 1))
    shown = "\n".join(lines[:_LINES])
    is_partial = len(lines) > _LINES or len(shown) > _SECTION_CHARS or question.document_id
    more = (
        "There is more to see in Casework. Open it before you answer." if is_partial and question.open else ""
    )
    texts = f"{_title(question)}\nIn {question.job_title}", question.notice, shown, more
    return [_section(it) for it in texts if it]


def _lines(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, dict) and next(files_in(value), None) is value:
        value = value["name"]
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _lines(part, f"{name} {label(str(key))}".strip())
    elif value is not None:
        # A value stays on its own line, so that it cannot pass for another field.
        text = ("Yes" if value else "No") if isinstance(value, bool) else str(value)
        yield f"{name}: {' '.join(text.split())}" if name else text


def _message(text: str, blocks: list[dict[str, Any]]) -> Message:
    return {"text": escaped(text), "blocks": blocks}


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": clean(text, _SECTION_CHARS), "emoji": False}


def _section(text: str) -> dict[str, Any]:
    return {"type": "section", "text": _plain(text)}


def _button(text: str, action_id: str, style: str) -> dict[str, Any]:
    return {"type": "button", "text": _plain(text), "action_id": action_id, "style": style}


def _link(url: str, action_id: str = "open") -> dict[str, Any]:
    return {"type": "button", "text": _plain("Open"), "action_id": action_id, "url": url}
