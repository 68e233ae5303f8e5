"""The types that give a form's field a control of its own."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.queries import files
from casework.core.runtime.execution.resource_context import require_resource_context

LongText = Annotated[str, Field(json_schema_extra={"format": "long-text"})]
"""This type is text of several lines."""

Document = Annotated[str, Field(json_schema_extra={"format": "document"})]
"""In the form of `case.ask(..., document=...)`, a field of this type has that output's text as the person
left it.
"""


class File(BaseModel):
    """A file that a person uploaded, or that a step received."""

    model_config = ConfigDict(frozen=True, json_schema_extra={"format": "file", "description": ""})

    file_id: str
    name: str
    media_type: str
    size: int

    def read(self) -> bytes:
        """Return its content. Call this inside a step."""
        resource_context = require_resource_context("File.read")
        row = resource_context.ledger.read_now(files.one, self.file_id, "", None)
        return resource_context.ledger.blobs.path(row.blob).read_bytes()


class Approval(BaseModel):
    """How `case.approve` has ended."""

    model_config = ConfigDict(frozen=True)

    approved: bool
    by: list[str]
    """These are the addresses of the people who approved, in order, or of the one who refused."""
    note: str = ""
    """This has the notes that those people wrote, one on each line."""

    def __bool__(self) -> bool:
        return self.approved


def files_in(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the parts of a JSON value that stand for a `File`."""
    if isinstance(value, dict) and value.keys() >= File.model_fields.keys():
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            if isinstance(part, dict | list):
                yield from files_in(part)
