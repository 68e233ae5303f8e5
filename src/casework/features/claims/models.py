"""A claim as the API gives it."""

from datetime import datetime

from pydantic import Field

from casework.core.model.records import Record


class ClaimRecord(Record):
    step_id: str = Field(description="The step that won it.")
    key: str
    case_id: str
    case_title: str | None = Field(description="Null if its job has been deleted.")
    at: datetime
