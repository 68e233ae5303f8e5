"""An entry of the audit log as the API gives it."""

from datetime import datetime
from typing import Any

from pydantic import Field

from casework.core.model.records import Record


class AuditRecord(Record):
    id: str
    at: datetime
    actor: str
    action: str
    subject: str = Field(description="The id of what was acted on.")
    mission_id: str | None
    detail: dict[str, Any]
