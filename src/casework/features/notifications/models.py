"""A notification as the API gives it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from casework.core.model.records import Record


class NotificationRecord(Record):
    id: str
    channel: Literal["email", "webhook"]
    recipient: str
    attempts: int
    due_at: datetime | None = Field(description="Of the next attempt.")
    sent_at: datetime | None
    error: str | None
    created_at: datetime
