"""Reading a form that `form.html` drew, and keeping what was typed if it is refused."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from casework.model import json_text, limits
from casework.model.errors import CaseworkError, FieldError, Invalid
from casework.model.fields import Field
from casework.tables.cells import Habits, value_of
from casework.tables.rows import read_rows

_LEFT_OUT = object()


@dataclass
class Filled:
    """A form as it was sent. A control's name is `v.` and its field's path."""

    form: Field
    sent: FormData
    errors: dict[str, list[str]] = field(default_factory=dict)
    """By the path of the field that shows them. The empty path is the form's."""

    @classmethod
    async def receive(cls, request: Request, form: Field) -> "Filled":
        return cls(form, await request.form(max_fields=10_000, max_part_size=limits.REQUEST_BYTES))

    def text(self, name: str) -> str:
        value = self.sent.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    async def values(self) -> Any:
        """The form's JSON, or `Invalid` with every field that cannot be read."""
        faults: list[FieldError] = []
        values = await asyncio.to_thread(self._read, self.form, faults)
        if faults:
            raise Invalid.listing("The form is not valid", faults)
        return {} if values is _LEFT_OUT else values

    def refuse(self, error: CaseworkError) -> None:
        """Put each of an error's faults beside its field."""
        faults = error.fields if isinstance(error, Invalid) else []
        for path, message in faults or [FieldError("", str(error))]:
            owner = _owner(self.form, path)
            within = re.sub(
                r"^\d+", lambda n: f"Item {int(n[0]) + 1}", path.removeprefix(owner.path).lstrip(".")
            )
            message = "This is required." if message == "Field required" else message
            self.errors.setdefault(owner.path, []).append(f"{within}: {message}" if within else message)

    def _read(self, field: Field, faults: list[FieldError]) -> Any:
        if field.kind == "group":
            parts = {child.name: self._read(child, faults) for child in field.children}
            given = {name: value for name, value in parts.items() if value is not _LEFT_OUT}
            untouched = all(
                given[c.name] in (c.default, None, "", [], False) for c in field.children if c.name in given
            )
            return _LEFT_OUT if untouched and field.nullable and not field.required else given
        try:
            return self._read_control(field)
        except (ValueError, CaseworkError) as error:
            faults.append(FieldError(field.path, str(error)))
            return _LEFT_OUT

    def _read_control(self, field: Field) -> Any:
        name = f"v.{field.path}"
        text, upload = self.text(name), self.sent.get(f"file.{field.path}")
        if field.kind == "choices":
            return [choice for choice in field.choices if str(choice) in self.sent.getlist(name)]
        if isinstance(upload, UploadFile) and upload.filename and field.kind in ("rows", "lines"):
            return read_rows(upload.file.read(), field)
        if not text.strip():
            return _blank(field)
        if field.kind == "json" or (field.kind == "rows" and text.lstrip().startswith("[")):
            return (
                json_text.parse("This", text)
                if field.kind == "rows" or not field.path
                else value_of(field, text)
            )
        if field.kind == "rows":
            return read_rows(text, field)
        if field.kind == "lines":
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            habits = Habits.shown_by(lines)
            return [value_of(field.children[0], line, habits) for line in lines]
        return value_of(field, text)


def shown_default(field: Field) -> str:
    """A field's default as the text of its control."""
    if field.default is None or field.default in ([], {}):
        return ""
    if field.kind == "lines":
        return "\n".join(map(str, field.default))
    return json_text.dump(field.default) if isinstance(field.default, list | dict) else str(field.default)


def _blank(field: Field) -> Any:
    """The control showed the default, so a blank one means that it was cleared."""
    if field.nullable and (field.required or field.default is not None):
        return None
    if field.default and field.kind in ("text", "lines", "rows"):
        return "" if field.kind == "text" else []
    return _LEFT_OUT


def _owner(field: Field, path: str) -> Field:
    for child in field.children if field.kind == "group" else ():
        if f"{path}.".startswith(f"{child.path}."):
            return _owner(child, path)
    return field
