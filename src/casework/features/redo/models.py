"""The request for a redo, and what a redo would do."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model.records import Record


class RedoRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    result: Any = Field(
        default=None, description="If this is sent, the step keeps its place with this result."
    )


class AffectedStep(Record):
    step_id: str
    title: str
    effect: str | None
    outcome: Literal["undone", "asks", "repeated"] = Field(
        description="Before it runs again it is undone, or it asks a person, or neither."
    )


class RedoPreview(Record):
    step: AffectedStep = Field(description="What happens to the step itself, unless its result is corrected.")
    case_id: str
    result: Any
    can_correct: bool
    later: list[AffectedStep] = Field(description="The later steps that have taken effect.")
