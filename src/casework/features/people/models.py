"""People and API tokens as the API gives them."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from casework.core.model.records import Record
from casework.core.model.roles import Role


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
