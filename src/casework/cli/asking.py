"""Ask a job's questions in the terminal."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from rich.text import Text

from casework.cli.client import Client
from casework.cli.terminal import err, plain
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.fields import Field, form_of
from casework.core.model.text import label
from casework.spreadsheets.ambiguity import QUESTIONS
from casework.spreadsheets.cells import value_of


def ask_next(client: Client, job_id: str) -> bool:
    """Have the job's first open question answered. False if the person ends the input, or it needs a file."""
    for question in client.get("/inbox", {"job_id": job_id, "limit": 1})["items"]:
        err.print()
        err.print(plain(f"{question['case_title']}: {question['title']}", "bold yellow"))
        _show(question["notice"])
        _show(question["show"])
        _show(question["initial"])
        _show(question["document_id"] and f"Document: {client.address.url}/steps/{question['step_id']}")
        if any(it.required and it.kind in ("file", "files") for it in form_of(question["schema"]).children):
            return False
        path = f"/steps/{question['step_id']}/answer?asked_at={quote(question['asked_at'])}"
        while True:
            try:
                client.post(path, _fill(form_of(question["schema"])))
                break
            except (Invalid, Conflict) as error:
                err.print(plain(error, "red"))
                if isinstance(error, Conflict):
                    break
            except EOFError:
                return False
    return True


def settle(doubts: Mapping[str, str]) -> dict[str, str | None]:
    """Ask how a table that can be read two ways is meant."""
    chosen: dict[str, str | None] = {}
    for name, cell in doubts.items():
        question, answers = QUESTIONS[name]
        while chosen.get(name) not in answers:
            chosen[name] = _read(f"{question.format(cell)} ({'/'.join(answers)})")
    return chosen


def _show(value: Any) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            if item is not None:
                err.print(Text.assemble(plain(f"  {label(name)}: ", "dim"), plain(_as_text(item))))
    elif value is not None:
        err.print(plain(f"  {_as_text(value)}"))


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fill(field: Field) -> Any:
    if field.kind in ("document", "file", "files"):  # These need the console.
        return None
    if field.kind != "group":
        return _prompt(field)
    if not field.children:
        _read("Press Enter to go on")
    if field.nullable and _read(f"Fill in {field.label}? (y/n) [n]").lower() not in ("y", "yes"):
        return None
    values = {child.name: _fill(child) for child in field.children}
    return {
        c.name: values[c.name]
        for c in field.children
        if values[c.name] is not None or (c.required and c.nullable)
    }


def _prompt(field: Field) -> Any:
    """Ask for one field in the terminal, and return None if it was left blank."""
    hints = {
        "boolean": "y/n",
        "date": "YYYY-MM-DD",
        "json": "JSON",
        "rows": "JSON",
        "lines": "with commas between",
    }
    hint = "/".join(map(str, field.choices)) or hints.get(field.kind)
    default = (
        ""
        if field.required
        else f" [{'optional' if field.default in (None, '') else _as_text(field.default)}]"
    )
    if field.help:
        err.print(plain(field.help, "dim"))
    while True:
        text = _read(f"{field.label or 'Answer'}{f' ({hint})' if hint else ''}{default}")
        try:
            if not text and field.required and not field.nullable:
                raise ValueError("This is required")
            return _parse(field, text) if text else None
        except ValueError as error:
            err.print(plain(f"{str(error).rstrip('.')}.", "red"))


def _parse(field: Field, text: str) -> Any:
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if field.kind == "lines":
        return [value_of(field.children[0], part) for part in parts]
    if field.kind == "choices":
        return [next((choice for choice in field.choices if str(choice) == part), part) for part in parts]
    return value_of(field, text)


def _read(prompt: str) -> str:
    err.print(plain(f"{prompt}: "), end="")
    return input().strip().encode(errors="replace").decode()
