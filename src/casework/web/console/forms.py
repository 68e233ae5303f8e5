"""A form as `form.html` draws it and a browser sends it back. What was typed is kept if it is refused."""

import asyncio
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from starlette.datastructures import MultiDict, UploadFile
from starlette.requests import Request

from casework.model import json_text, limits
from casework.model.cron import zone_named
from casework.model.errors import CaseworkError, FieldError, Invalid
from casework.model.fields import TEXTS, Field, Schema, form_of
from casework.operations import files
from casework.operations.actor import Actor
from casework.runtime.forms import checked
from casework.runtime.inputs import File
from casework.tables.cells import Habits, value_of
from casework.tables.doubts import QUESTIONS, Ambiguous
from casework.tables.rows import Choices, read_rows
from casework.web.console.controls import ABSENT, controls_of, part_of, texts_of


@dataclass
class Filled:
    """Beside `v.PATH`, a field may have `file.PATH`, which is stored at once, and then `table.PATH`."""

    form: Field
    sent: MultiDict
    errors: dict[str, list[str]] = field(default_factory=dict)
    """By the path of the field that shows them. The empty path is the form's."""
    doubts: dict[str, dict[str, str]] = field(default_factory=dict)
    """By the path of a table, what the person has to say about it."""
    _tables: dict[str, Path] = field(default_factory=dict)

    @classmethod
    def showing(cls, schema: Schema, values: Any = ABSENT) -> Self:
        """`values` ride along as `was`, so that a control that is left alone gives exactly its value."""
        form = form_of(schema)
        was = [] if values is ABSENT else [("was", json_text.dump(values))]
        return cls(form, MultiDict([*controls_of(form, values), *was]))

    @classmethod
    async def receive(cls, actor: Actor, request: Request, schema: Schema) -> Self:
        filled = cls(form_of(schema), MultiDict())
        async with request.form(max_fields=10_000, max_part_size=limits.REQUEST_BYTES) as sent:
            for name, value in sent.multi_items():
                if isinstance(value, str):
                    filled.sent.append(name, value.replace("\r\n", "\n"))
            for name, value in sent.multi_items():
                if isinstance(value, UploadFile) and value.filename:
                    stored = await files.upload(actor, value.filename, await value.read())
                    filled._keep(_owner(filled.form, name.removeprefix("file.")), stored.model_dump_json())
        for name in filled.sent:
            if name.startswith("table."):
                filled._tables[name] = (await files.get(actor, filled.files(name)[0].file_id))[1]
        return filled

    def text(self, name: str) -> str:
        return str(self.sent.get(name, ""))

    def files(self, name: str) -> list[File]:
        return [checked(File, json_text.parse("A file's note", text)) for text in self.sent.getlist(name)]

    async def values(self) -> Any:
        """The form's JSON, or `Invalid` with every field that cannot be read."""
        faults: list[FieldError] = []
        was = json_text.parse("The form", self.text("was")) if self.text("was") else ABSENT
        values = await asyncio.to_thread(self._read, self.form, was, faults)
        if faults:
            raise Invalid.listing("The form is not valid", faults)
        return {} if values is ABSENT else values

    def refuse(self, error: CaseworkError) -> None:
        """Put each of an error's faults beside its field."""
        for fault in (error.fields if isinstance(error, Invalid) else []) or [FieldError("", str(error))]:
            self.mark(*fault)

    def mark(self, path: str, message: str) -> None:
        owner = _owner(self.form, path)
        within = re.sub(r"^\d+", lambda n: f"Item {int(n[0]) + 1}", path.removeprefix(owner.path).lstrip("."))
        message = "This is required." if message == "Field required" else message
        self.errors.setdefault(owner.path, []).append(f"{within}: {message}" if within else message)

    def in_zone(self, text: str) -> str:
        """A time that was typed without an offset is the browser's, if the browser said which that is."""
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is None and self.text("zone"):
            moment = moment.replace(tzinfo=zone_named(self.text("zone")))
        return moment.isoformat()

    def _keep(self, owner: Field, file: str) -> None:
        if owner.kind == "files":
            self.sent.append(f"v.{owner.path}", file)
        elif owner.kind == "file":
            self.sent[f"v.{owner.path}"] = file
        else:
            self.sent[f"table.{owner.path}"] = file
            for choice in QUESTIONS:  # those were about another table
                self.sent.pop(f"{choice}.{owner.path}", None)

    def _read(self, field: Field, was: Any, faults: list[FieldError]) -> Any:
        if field.kind == "group":
            parts = {child.name: self._read(child, part_of(was, child), faults) for child in field.children}
            given = {name: value for name, value in parts.items() if value is not ABSENT}
            untouched = all(
                given[c.name] in (c.default, None, "", []) for c in field.children if c.name in given
            )
            return ABSENT if untouched and not field.required and field.default is None else given
        texts = [text for text in self.sent.getlist(f"v.{field.path}") if text]
        if was is not ABSENT and texts == texts_of(field, was) and f"table.{field.path}" not in self._tables:
            return was
        try:
            return self._read_control(field, texts)
        except (ValueError, CaseworkError) as error:
            if isinstance(error, Ambiguous):
                self.doubts[field.path] = error.doubts
            faults.append(FieldError(field.path, str(error)))
            return ABSENT

    def _read_control(self, field: Field, texts: list[str]) -> Any:
        text, table = "".join(texts), self._tables.get(f"table.{field.path}")
        if table or (field.kind == "rows" and text.strip() and not text.lstrip().startswith("[")):
            chosen = {choice: self.text(f"{choice}.{field.path}") or None for choice in QUESTIONS}
            return read_rows(table.read_bytes() if table else text, field, checked(Choices, chosen))
        if not text.strip():
            return _blank(field)
        if field.kind == "choices":
            return [choice for choice in field.choices if str(choice) in texts]
        if field.kind in ("file", "files"):
            kept = [file.model_dump() for file in self.files(f"v.{field.path}")]
            return kept if field.kind == "files" else kept[0]
        if field.kind == "rows" or not field.path:
            return json_text.parse("This", text)
        if field.kind == "lines":
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            habits = Habits.shown_by(lines)
            return [value_of(field.children[0], line, habits) for line in lines]
        return self.in_zone(value_of(field, text)) if field.kind == "datetime" else value_of(field, text)


def _blank(field: Field) -> Any:
    """The control showed the default, so a blank one means that it was cleared."""
    if field.nullable and (field.required or field.default is not None):
        return None
    if field.kind == "document" or (field.default and field.kind in TEXTS and field.kind != "secret"):
        return ""
    if (field.default and field.kind in ("lines", "rows", "choices")) or (
        field.required and field.kind == "choices"
    ):
        return []
    return ABSENT


def _owner(field: Field, path: str) -> Field:
    for child in field.children if field.kind == "group" else ():
        if f"{path}.".startswith(f"{child.path}."):
            return _owner(child, path)
    return field
