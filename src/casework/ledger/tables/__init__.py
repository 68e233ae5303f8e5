"""The tables. Times are microseconds in UTC, money is nanodollars, and values are JSON text."""

from casework.ledger.tables.access import audit, credentials, members, people
from casework.ledger.tables.base import metadata, span, within
from casework.ledger.tables.chat import chat_agents, governance, thread_messages, threads
from casework.ledger.tables.cluster import proofs, receipts, runners
from casework.ledger.tables.controls import (
    budgets,
    charges,
    decisions,
    exchanges,
    holds,
    reservations,
    rulesets,
    spending,
)
from casework.ledger.tables.remote import controllers, errands, reported_cases, reported_jobs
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
from casework.ledger.tables.workflows import workflow_drafts, workflow_versions, workflows

__all__ = [
    "audit",
    "batches",
    "budgets",
    "cases",
    "charges",
    "chat_agents",
    "controllers",
    "credentials",
    "decisions",
    "errands",
    "events",
    "exchanges",
    "file_uses",
    "files",
    "governance",
    "holds",
    "job_inputs",
    "jobs",
    "logs",
    "members",
    "messages",
    "metadata",
    "missions",
    "outputs",
    "people",
    "proofs",
    "questions",
    "receipts",
    "reported_cases",
    "reported_jobs",
    "reservations",
    "resource_rows",
    "rulesets",
    "runners",
    "schedules",
    "settings",
    "span",
    "spending",
    "steps",
    "thread_messages",
    "threads",
    "waits",
    "within",
    "workflow_drafts",
    "workflow_versions",
    "workflows",
]
