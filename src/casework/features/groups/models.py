"""A group, as admins write it and as the API gives it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.records import Email, Record

GROUP_NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"


class GroupEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    members: Annotated[list[Email], Field(max_length=limits.GROUP_MEMBERS, description="Their addresses.")]
    revision: int | None = Field(
        default=None, description="When sent, refuse if the group has changed since. A new group's is 0."
    )


class GroupRecord(Record):
    name: str
    members: list[str]
    revision: int
