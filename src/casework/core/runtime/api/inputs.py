"""The types that give a form's field a control of its own."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.queries import files
from casework.core.ledger.rows import FileRow
from casework.core.runtime.execution.resource_context import require_resource_context
from casework.documents.text import text_of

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
        ledger, unsaved = resource_context.ledger, resource_context.new_files.get(self.file_id)
        row = unsaved or ledger.read_now(files.one, self.file_id, "", None)
        return ledger.blobs.path(row.blob).read_bytes()

    def text(self) -> str:
        """Return the text of a PDF, scan, photo, DOCX, workbook, web page or email. Call this inside a step.

        It raises `UnreadableFile` for any other. Scans and photos need the `ocr` extra.
        """
        require_resource_context("File.text")
        return text_of(self.read(), self.name)


def file_of(row: FileRow) -> File:
    return File(file_id=row.id, name=row.name, media_type=row.media_type, size=row.size)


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
