"""A form as `form.html` draws it and a browser sends it back. What was typed is kept if it is refused."""

import asyncio
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from starlette.datastructures import MultiDict, UploadFile
from starlette.requests import Request

from casework.core.model import json_text, limits
from casework.core.model.cron import zone_named
from casework.core.model.errors import CaseworkError, Conflict, FieldError, Invalid
from casework.core.model.fields import TEXTS, Field, Schema, form_of
from casework.core.model.text import clean, label
from casework.core.runtime.api.inputs import File
from casework.core.runtime.values.forms import checked
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.spreadsheets.ambiguity import QUESTIONS, Ambiguous
from casework.spreadsheets.cells import LocaleHints, value_of
from casework.spreadsheets.rows import Choices, read_rows
from casework.web.form_controls import ABSENT, controls_of, part_of, shown_as, texts_of

_CODE_NAME = re.compile(r"`([a-z]\w*)`")
_SECRET_SECONDS = 3_600


@dataclass
class BoundForm:
    """A form with what was typed into it.

    Beside `v.PATH`, a field may have `file.PATH`, which is stored at once, and then `table.PATH`.
    """

    form: Field
    sent: MultiDict
    errors: dict[str, list[str]] = field(default_factory=dict)
    """The errors are keyed by the path of the field that shows them. The empty path is the form's."""
    doubts: dict[str, dict[str, str]] = field(default_factory=dict)
    """This has, by the path of a table, the choices that the person has to make about it."""
    _tables: dict[str, Path] = field(default_factory=dict)
    _lost: list[FieldError] = field(default_factory=list)

    @classmethod
    def showing(cls, schema: Schema, values: Any = ABSENT) -> Self:
        """Make a form that shows `values`.

        They ride along as `was`, so that a control that is left alone gives exactly its value.
        """
        form = form_of(schema)
        was = [] if values is ABSENT else [("was", json_text.dump(values))]
        return cls(form, MultiDict([*controls_of(form, values), *was]))

    @classmethod
    async def receive(
        cls, actor: Actor, request: Request, schema: Schema, *, with_uploads: bool = True
    ) -> Self:
        filled = cls(form_of(schema), MultiDict())
        async with request.form(max_fields=10_000, max_part_size=limits.REQUEST_BYTES) as sent:
            for name, value in sent.multi_items():
                if isinstance(value, str):
                    filled.sent.append(name, value.replace("\r\n", "\n"))
            for name, value in sent.multi_items():
                if isinstance(value, UploadFile) and value.filename and with_uploads:
                    stored = await uploads.upload(actor, value.filename, await value.read())
                    filled._keep(_owner(filled.form, name.removeprefix("file.")), stored.model_dump_json())
        filled._carry_secrets(actor, filled.form)
        for name in filled.sent:
            if name.startswith("table."):
                filled._tables[name] = (await uploads.get(actor, filled.files(name)[0].file_id))[1]
        return filled

    def show(self, values: Any) -> None:
        """Put these values into the form's fields. What was sent beside the fields stays."""
        beside = [(name, it) for name, it in self.sent.multi_items() if not name.startswith("v.")]
        self.sent = MultiDict([*beside, *controls_of(self.form, values)])

    def check_is_current(self, saved: Any) -> None:
        """Raise `Conflict` if `saved` is no longer what the form showed when it was opened.

        The controls that the person left alone then take the saved values, so that sending the form again
        undoes nothing but what they chose to change. A form with a `revision` is checked as it is saved.
        """
        if saved is ABSENT or not self.text("was") or self.text("revision"):
            return
        was, now = json_text.parse("The form", self.text("was")), json_text.parse("", json_text.dump(saved))
        if was == now:
            return
        old, new, changed = (
            MultiDict(list(controls_of(self.form, was))),
            MultiDict(list(controls_of(self.form, now))),
            {},
        )
        for name in dict.fromkeys([*old, *new]):
            if old.getlist(name) != new.getlist(name):
                owner = _owner(self.form, name.removeprefix("v."))
                changed[owner.label] = ", ".join(shown_as(owner, it) for it in new.getlist(name)) or "blank"
                if [it for it in self.sent.getlist(name) if it] == [it for it in old.getlist(name) if it]:
                    self.sent.setlist(name, new.getlist(name))
        self.sent["was"] = json_text.dump(now)
        theirs = "".join(f" {name} is now: {clean(text, 200)}." for name, text in changed.items())
        raise Conflict(
            f"Somebody has changed this since you opened it, so nothing was saved.{theirs} "
            "Your own changes are still in the form. Check it, and save again."
        )

    def text(self, name: str) -> str:
        return str(self.sent.get(name, ""))

    def files(self, name: str) -> list[File]:
        return [checked(File, json_text.parse("A file's note", text)) for text in self.sent.getlist(name)]

    async def values(self) -> Any:
        """Return the form's JSON, or raise `Invalid` with every field that cannot be read."""
        faults = list(self._lost)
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
        """Put a fault beside its field. Names that are meant for programmers become the form's labels."""
        fields = {it.name: it for it in self.form.children}
        if not path:
            path = next((it for it in _CODE_NAME.findall(message) if it in fields), "")
            message = message.removesuffix(f", `{path}`")
        message = _CODE_NAME.sub(lambda it: fields[it[1]].label if it[1] in fields else label(it[1]), message)
        owner = _owner(self.form, path)
        within = re.sub(r"^\d+", lambda n: f"Item {int(n[0]) + 1}", path.removeprefix(owner.path).lstrip("."))
        message = "This is required." if message == "Field required" else message
        self.errors.setdefault(owner.path, []).append(f"{within}: {message}" if within else message)

    def in_zone(self, text: str) -> str:
        """Return a typed time in ISO 8601.

        Without an offset it is in the browser's zone, if the browser said which that is.
        """
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is None and self.text("zone"):
            moment = moment.replace(tzinfo=zone_named(self.text("zone")))
        return moment.isoformat()

    def _carry_secrets(self, actor: Actor, field: Field) -> None:
        """Carry typed secrets through a refused form.

        A page never holds one in clear, so it is sent back encrypted.
        """
        for child in field.children if field.kind == "group" else ():
            self._carry_secrets(actor, child)
        if field.kind != "secret":
            return
        vault, name, prefix = actor.workspace.vault, f"sealed.{field.path}", f"{actor.who.id} {field.path} "
        if typed := self.text(f"v.{field.path}"):
            self.sent[name] = vault.seal(prefix + typed)
        elif self.text(name):
            opened = vault.open(self.text(name), _SECRET_SECONDS) or ""
            if opened.startswith(prefix):
                self.sent[f"v.{field.path}"] = opened.removeprefix(prefix)
            else:
                del self.sent[name]
                self._lost.append(FieldError(field.path, "What you typed is no longer kept. Type it again."))

    def _has_input(self, group: Field) -> bool:
        prefixes = f"v.{group.path}.", f"table.{group.path}."
        return any(name.startswith(prefixes) and it.strip() for name, it in self.sent.multi_items())

    def _keep(self, owner: Field, file: str) -> None:
        if owner.kind == "files":
            self.sent.append(f"v.{owner.path}", file)
        elif owner.kind == "file":
            self.sent[f"v.{owner.path}"] = file
        else:
            self.sent[f"table.{owner.path}"] = file
            for choice in QUESTIONS:  # The answers to these questions were about another table.
                self.sent.pop(f"{choice}.{owner.path}", None)

    def _read(self, field: Field, was: Any, faults: list[FieldError]) -> Any:
        if field.kind == "group":
            if field.nullable and not self._has_input(field):
                return None
            parts = {child.name: self._read(child, part_of(was, child), faults) for child in field.children}
            given = {name: value for name, value in parts.items() if value is not ABSENT}
            return given if given or field.required or field.default is not None else ABSENT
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
            hints = LocaleHints.shown_by(lines)
            return [value_of(field.children[0], line, hints) for line in lines]
        return self.in_zone(value_of(field, text)) if field.kind == "datetime" else value_of(field, text)


def _blank(field: Field) -> Any:
    """Return the value of a blank control.

    The control showed the default, so a blank one means that it was cleared.
    """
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
