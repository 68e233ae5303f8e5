"""Import a table into a resource: all of its rows, or none."""

import asyncio
import json
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from casework.core.ledger.rows import RowEdit
from casework.core.model.errors import Invalid
from casework.core.model.fields import Field as FormField
from casework.core.model.roles import Role
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.features.resources import service
from casework.features.resources.row_stores import RowStore
from casework.spreadsheets.ambiguity import Ambiguous
from casework.spreadsheets.rows import Choices, Reading, read_table

_SAMPLE, _ERRORS = 10, 100


def _is_none(value: object) -> bool:
    return value is None


class Import(Choices):
    file_id: str | None = Field(default=None, description="From `POST /api/files`.")
    text: str | None = Field(default=None, description="CSV, or cells pasted from a spreadsheet.")
    values: dict[str, Any] = Field(default={}, description="What a controller asks beside the table.")

    blank_cells: Literal["clear", "keep"] = Field(
        default="clear",
        description="For a row that exists: give the field its default, or keep its stored value.",
    )

    @model_validator(mode="after")
    def _one(self) -> Self:
        if (self.file_id is None) == (self.text is None):
            raise ValueError("give either `file_id` or `text`")
        return self


class Imported(BaseModel):
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    sent: int | None = Field(
        default=None, exclude_if=_is_none, description="To a controller, in place of those."
    )
    message: str | None = Field(default=None, exclude_if=_is_none, description="What the controller said.")


class ImportPreview(Imported):
    columns: dict[str, str | None] = Field(description="Each heading, and the field that it is matched to.")
    sample: list[dict[str, Any]]
    changes: list[dict[str, Any]] = Field(
        default=[],
        description="The first stored values that would change, as `key`, `field`, `old` and `new`.",
    )
    doubts: dict[str, str] = Field(description="The choices still to make, each with a cell that needs it.")
    errors: list[dict[str, str]] = Field(description=f"The first {_ERRORS}, as `field` and `message`.")
    error_count: int


async def preview(actor: Actor, mission_id: str, name: str, table: Import) -> ImportPreview:
    """Return what `run` would do, without changing anything."""
    store = await service.store(actor, mission_id, name, Role.OPERATOR)
    reading, edits = await _read(store, (await store.import_forms())[0], table)
    return ImportPreview(
        **await store.foresee(edits),
        columns=reading.columns,
        sample=[edit.values or {} for edit in edits[:_SAMPLE]],
        doubts=reading.doubts,
        errors=[fault._asdict() for fault in reading.faults[:_ERRORS]],
        error_count=len(reading.faults),
    )


async def run(actor: Actor, mission_id: str, name: str, table: Import) -> Imported:
    """Import a table. A row whose key is known is changed, in the table's columns alone."""
    store = await service.store(actor, mission_id, name, Role.OPERATOR)
    columns, form = await store.import_forms()
    reading, edits = await _read(store, columns, table)
    if reading.faults:
        raise Invalid.listing("Nothing was imported", reading.faults)
    if reading.doubts:
        choices = ", ".join(f"`{choice}`" for choice in reading.doubts)
        raise Invalid(f"{Ambiguous(reading.doubts)} Say so in {choices}. Nothing was imported.")
    beside = json.loads(form.accept("`values`", table.values)) if form else {}
    return Imported(**await store.take_in(edits, beside))


async def _read(store: RowStore, columns: FormField, table: Import) -> tuple[Reading, list[RowEdit]]:
    path = None if table.file_id is None else (await uploads.get(store.actor, table.file_id))[1]

    def read() -> tuple[Reading, list[RowEdit]]:
        reading = read_table(path.read_bytes() if path else table.text or "", columns, table)
        return reading, store.edits_in(reading, keep_blanks=table.blank_cells == "keep")

    return await asyncio.to_thread(read)
