"""The table of schedules."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Table, Text

from casework.core.ledger.columns import Id, metadata

schedules = Table(
    "schedules",
    metadata,
    Column("id", Id, primary_key=True),
    Column("mission_id", Id, nullable=False),
    Column("agent", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("next_at", BigInteger),
    Column("last_job_id", Id),
    Column("created_by", Text, nullable=False),
    Column("input", Text, nullable=False),
    Column("trigger", Text),  # If a workflow's trigger made the schedule, this is a digest of that trigger.
    Column("trouble", Text),  # If Casework turned the schedule off, this says why.
)


class ScheduleRow(NamedTuple):
    id: str
    mission_id: str
    agent: str
    title: str
    cron: str
    timezone: str
    created_by: str
    input: str
    trigger: str | None = None
