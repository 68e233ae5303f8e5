"""What an admin asks to have erased, and what holds it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from casework.core.model import limits
from casework.core.model.records import Record


class Subject(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Annotated[
        str,
        StringConstraints(
            strip_whitespace=True,
            min_length=3,
            max_length=limits.ERASED_TEXT_CHARS,
            pattern=r"^[^\x00-\x1f]*$",
        ),
    ] = Field(description="An address, a name or a number that only this person has.")


class ErasureRequest(Subject):
    dry_run: bool = False


class Erasure(Record):
    """How many things of each kind hold the text, or did until they were erased."""

    dry_run: bool
    cases: int
    open_cases: int = Field(description="Those among them that are stopped first.")
    case_ids: list[str] = Field(description="The first hundred.")
    jobs: int = Field(description="Jobs that have it in their own input, steps or result.")
    stopped_jobs: int = Field(description="Open jobs that cannot go on without it.")
    threads: int
    files: int = Field(description="Files and outputs that have it.")
    resource_rows: int = 0
    documents: int = 0
    replays: int = 0
    messages: int = 0
    audit_entries: int = 0
    other: int = 0
    kept: list[str] = Field(description="The settings that have it. An erasure leaves those for you to edit.")
    unread_files: int = Field(description="Pictures, scans and damaged files, whose text was not searched.")
    warning: str | None = None
