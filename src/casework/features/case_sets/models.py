"""A choice of past cases, and a pinned set of them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.records import Line, Moment, Record
from casework.core.model.text import SLUG

SetName = Annotated[str, Field(pattern=f"^{SLUG}$")]


class CaseChoice(BaseModel):
    """The cases of one agent that have completed or failed, and that meet all that is given here."""

    model_config = ConfigDict(extra="forbid")

    job_id: Line | None = None
    agent: Line | None = None
    mission_id: Line | None = None
    set: SetName | None = Field(default=None, description="A pinned set.")
    case_ids: Annotated[list[Line], Field(max_length=limits.SELECTION)] | None = None
    since: Moment | None = Field(default=None, description="They began at or after this.")
    until: Moment | None = Field(default=None, description="They began before this.")
    status: Literal["completed", "failed"] | None = None
    search: Line | None = Field(default=None, description="Words in their title or metadata.")
    corrected: bool = Field(default=False, description="Only those in which a person changed a suggestion.")
    limit: Annotated[int, Field(ge=1, le=limits.REPLAY_CASES)] | None = Field(
        default=None, description="Only the latest so many."
    )


class CaseSetRecord(Record):
    name: str
    agent: str
    cases: int
