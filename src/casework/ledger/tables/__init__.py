"""The tables. Times are microseconds in UTC, money is nanodollars, and values are JSON text."""

from casework.ledger.tables.access import audit, credentials, members, people
from casework.ledger.tables.base import metadata, span, within
from casework.ledger.tables.shared import file_uses, files, messages, resource_rows, schedules, settings
from casework.ledger.tables.work import (
    batches,
    cases,
    events,
    job_inputs,
    jobs,
    logs,
    missions,
    outputs,
    questions,
    steps,
    waits,
)

__all__ = [
    "audit",
    "batches",
    "cases",
    "credentials",
    "events",
    "file_uses",
    "files",
    "job_inputs",
    "jobs",
    "logs",
    "members",
    "messages",
    "metadata",
    "missions",
    "outputs",
    "people",
    "questions",
    "resource_rows",
    "schedules",
    "settings",
    "span",
    "steps",
    "waits",
    "within",
]
