"""Documents and passages as the API gives them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.records import Name, Record
from casework.core.runtime.api.knowledge import Passage


class DocumentRecord(Record):
    id: str
    name: str
    version: int
    status: Literal["waiting", "indexing", "ready", "failed"]
    problem: str | None = Field(description="Why it cannot be read, or has no vectors yet.")
    from_project: bool = Field(description="It is in the project's knowledge folder, and is changed there.")
    is_page: bool
    passages: int
    embedded: int
    updated_at: datetime
    updated_by: str


class NewPage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    text: Annotated[str, Field(min_length=1, max_length=limits.PAGE_CHARS, description="Markdown.")]
    version: int | None = Field(
        default=None, description="The version that it replaces, or 0 for none. Without it, any."
    )


class PassageInDocument(Passage):
    document_id: str
    version: int
    mission_id: str = Field(description="Empty for a document in the project's folder.")
