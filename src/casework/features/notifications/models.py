"""A notification as the API gives it."""

from datetime import datetime

from pydantic import Field

from casework.core.model.records import Record


class NotificationRecord(Record):
    """A notification."""

    id: str
    channel: str = Field(
        json_schema_extra={"enum": ["email", "webhook", "slack", "apprise"]}
    )  # Any listed channel is accepted.
    recipient: str
    attempts: int
    due_at: datetime | None = Field(description="Of the next attempt.")
    sent_at: datetime | None
    error: str | None
    created_at: datetime
