"""A trigger as the API gives it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from casework.core.model.records import Record
from casework.core.model.status import Status

Outcome = Literal["case", "job", "unreadable", "reply", "bounce", "automatic"]
Health = Literal["working", "waiting", "failing", "paused"]


class ArrivalRecord(Record):
    at: datetime
    outcome: Outcome = Field(description="The last three were given to a case that had sent a mail.")
    job_id: str
    case_id: str | None
    title: str | None = Field(
        description="Of the case or the job. Null if that is deleted or not yours to see."
    )
    status: Status | None
    is_taken: bool | None = Field(description="Whether a step has taken the reply.")


class RefusalRecord(Record):
    at: datetime
    reason: str


class TriggerRecord(Record):
    kind: str
    name: str
    description: str
    agent: str | None = Field(description="Null for a mailbox that is read only for replies.")
    mission_id: str | None = Field(description="Null until the first arrival makes its mission.")
    url: str | None = Field(description="Where a webhook is called.")
    takes_secret: bool = Field(description="Whether its secret is set here.")
    paused: bool
    health: Health
    problem: str | None
    problem_at: datetime | None = Field(description="Since when it has had the problem.")
    checked_at: datetime | None
    arrivals: list[ArrivalRecord] = Field(description="The latest.")
    refusals: list[RefusalRecord] = Field(description="The latest. Repeats within a few seconds count once.")
