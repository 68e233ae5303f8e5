"""People, what they may do, and the record of what they did."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from casework.model.records import Record
from casework.model.text import is_email


class Role(StrEnum):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def covers(self, other: str) -> bool:
        ranks = list(Role)
        return ranks.index(self) >= ranks.index(Role(other))


def _email(text: str) -> str:
    if not is_email(text.strip()):
        raise ValueError("this is not an email address")
    return text.strip().lower()


Email = Annotated[str, AfterValidator(_email)]


class PersonRecord(Record):
    id: str
    email: str
    name: str
    role: Role
    status: Literal["invited", "active", "disabled"]
    notify: bool = Field(description="Whether they get email about questions.")
    mission_ids: list[str] = Field(description="An admin sees every mission, whatever this says.")


class TokenRecord(Record):
    id: str
    name: str
    person_id: str
    created_at: datetime
    expires_at: datetime | None


class AuditRecord(Record):
    id: str
    at: datetime
    actor: str
    action: str
    subject: str = Field(description="The id of what was acted on.")
    mission_id: str | None
    detail: dict[str, Any]
