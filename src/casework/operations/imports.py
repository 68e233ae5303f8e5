"""Importing a table into a resource: all of its rows, or none."""

import asyncio
import json
from collections import Counter
from dataclasses import replace
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from casework.ledger.changes import resources as changes
from casework.ledger.queries.resources import stored_rows
from casework.ledger.rows import RowEdit
from casework.model.errors import FieldError, Invalid, TooLarge
from casework.model.fields import form_of
from casework.model.people import Role
from casework.operations import files, resources
from casework.operations.actor import Actor
from casework.runtime.resources import Shape
from casework.tables.doubts import Ambiguous
from casework.tables.rows import Choices, Reading, read_table

_SAMPLE, _ERRORS = 10, 100


class Import(Choices):
    file_id: str | None = Field(default=None, description="From `POST /api/files`.")
    text: str | None = Field(default=None, description="CSV, or cells pasted from a spreadsheet.")

    @model_validator(mode="after")
    def _one(self) -> Self:
        if (self.file_id is None) == (self.text is None):
            raise ValueError("give either `file_id` or `text`")
        return self


class Imported(BaseModel):
    added: int = 0
    changed: int = 0
    unchanged: int = 0


class ImportPreview(Imported):
    columns: dict[str, str | None] = Field(description="Each heading, and the field that it is matched to.")
    sample: list[dict[str, Any]]
    doubts: dict[str, str] = Field(description="The choices still to make, each with a cell that needs it.")
    errors: list[dict[str, str]] = Field(description=f"The first {_ERRORS}, as `field` and `message`.")
    error_count: int


async def preview(actor: Actor, mission_id: str, name: str, table: Import) -> ImportPreview:
    """What `run` would do. Nothing is changed."""
    reading, edits = await _read(actor, mission_id, name, table)

    def outcomes() -> Counter[str]:
        stored = actor.ledger.read_now(stored_rows, mission_id, name, [edit.key for edit in edits])
        olds = (json.loads(stored[edit.key][0]) if edit.key in stored else None for edit in edits)
        return Counter(
            changes.outcome_of(old, edit.applied_to(old)) for old, edit in zip(olds, edits, strict=True)
        )

    return ImportPreview(
        **await asyncio.to_thread(outcomes),
        columns=reading.columns,
        sample=[edit.values or {} for edit in edits[:_SAMPLE]],
        doubts=reading.doubts,
        errors=[fault._asdict() for fault in reading.faults[:_ERRORS]],
        error_count=len(reading.faults),
    )


async def run(actor: Actor, mission_id: str, name: str, table: Import) -> Imported:
    """A row whose key is known is changed, in the table's columns alone."""
    reading, edits = await _read(actor, mission_id, name, table)
    if reading.faults:
        raise Invalid.listing("Nothing was imported", reading.faults)
    if reading.doubts:
        choices = ", ".join(f"`{choice}`" for choice in reading.doubts)
        raise Invalid(f"{Ambiguous(reading.doubts)} Say so in {choices}. Nothing was imported.")
    deed = actor.deed("resource.import", name, mission_id, rows=len(edits))
    return Imported(**await actor.do(deed, changes.apply, mission_id, name, edits, actor.who.email))


async def _read(actor: Actor, mission_id: str, name: str, table: Import) -> tuple[Reading, list[RowEdit]]:
    shape = await resources.shape(actor, mission_id, name, Role.OPERATOR)
    path = None if table.file_id is None else (await files.get(actor, table.file_id))[1]

    def read() -> tuple[Reading, list[RowEdit]]:
        form = form_of(shape.form.schema)
        columns = [column for column in form.children if column.kind not in ("file", "files")]
        columns = [
            replace(it, required=True, nullable=False) if it.name == shape.key else it for it in columns
        ]
        content = path.read_bytes() if path else table.text or ""
        reading = read_table(content, replace(form, kind="rows", children=columns), table)
        return reading, _edits(shape, reading)

    return await asyncio.to_thread(read)


def _edits(shape: Shape[Any], reading: Reading) -> list[RowEdit]:
    """Adds to the reading the faults that the resource's own model finds."""
    matched = {shape.key, *filter(None, reading.columns.values())}
    edits: dict[str, tuple[int, RowEdit]] = {}
    for line, given in reading.rows.items():
        try:
            key, values = shape.store(shape.load(given))
        except (Invalid, TooLarge) as error:
            faults = error.fields if isinstance(error, Invalid) else [FieldError("", str(error))]
            reading.faults += [FieldError(f"line {line}, {at}".rstrip(", "), why) for at, why in faults]
            continue
        edit = RowEdit(key, {name: value for name, value in values.items() if name in matched}, values)
        first, earlier = edits.setdefault(key, (line, edit))
        if earlier.values != edit.values:
            clash = f"line {first} has the same key, {key!r}, and other values; keep one of them"
            reading.faults.append(FieldError(f"line {line}", clash))
    reading.faults.sort(
        key=lambda fault: int("".join(filter(str.isdigit, fault.field.partition(",")[0])) or 0)
    )
    return [edit for _, edit in edits.values()]
