"""Alerts, their settings and their subscriptions."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model.records import Record

Kind = Literal["job_failed", "failure_rate", "question_overdue", "trigger_broken", "work_overdue"]
KINDS: dict[Kind, str] = {
    "job_failed": "A job has failed",
    "failure_rate": "Many cases fail",
    "question_overdue": "A question is past its due time",
    "trigger_broken": "A schedule or a trigger has stopped working",
    "work_overdue": "Work is overdue",
}


class AlertSettings(BaseModel):
    alert_failure_percent: float = Field(
        default=20,
        gt=0,
        le=100,
        title="Percent of failed cases that raises an alert",
        description="It counts an agent's cases in one mission over the last hour, once there are ten.",
    )
    alert_overdue_minutes: float = Field(
        default=15,
        ge=0,
        le=10_080,
        title="Minutes after which work is overdue",
        description="This is for jobs that should have begun or gone on, and for triggers that do not work.",
    )


class Group(NamedTuple):
    """Everything that goes wrong with the same values here is one alert."""

    kind: Kind
    mission_id: str | None
    agent: str | None
    cause: str = ""


class Trouble(NamedTuple):
    """What an alert says at the moment."""

    title: str
    text: str
    path: str
    number: int = 1


class AlertRecord(Record):
    id: str
    kind: Kind
    mission_id: str | None
    agent: str | None
    title: str
    text: str
    path: str = Field(description="The page of the console at which to deal with it.")
    count: int = Field(description="How many jobs, cases or questions it is about.")
    opened_at: datetime
    resolved_at: datetime | None
    dismissed_by: str | None


class Subscription(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kinds: list[Kind] = Field(max_length=len(KINDS))
