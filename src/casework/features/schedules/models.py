"""A schedule as the API gives it."""

from datetime import datetime

from pydantic import Field

from casework.core.model.records import Record
from casework.core.model.status import Status


class ScheduleRecord(Record):
    id: str
    mission_id: str
    agent_slug: str
    title: str
    cron: str
    timezone: str
    next_at: datetime | None = Field(description="Null while it is turned off.")
    trouble: str | None = Field(description="If Casework turned it off, this says why.")
    last_job_id: str | None
    last_run_at: datetime | None
    last_status: Status | None
    created_by: str
    is_trigger: bool = Field(description="Its workflow declares it, so it can only be turned on and off.")
