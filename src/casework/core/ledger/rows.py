"""Rows as they go in and out of the ledger. Each field is the column of that name in `tables.py`."""

import json
from typing import Any, Literal, NamedTuple

from casework.core.model.status import Status

NEW = 0
"""This is the `due_at` of a case that has had no pass. Cases that resume are taken before these."""


class Lease(NamedTuple):
    """A pass's right to write to its case. It ends when the case takes a new epoch."""

    case_id: str
    epoch: int


class Owner(NamedTuple):
    """A runner's claim to one slice of a job. Most jobs have only the slice 0."""

    job_id: str
    slice: int
    runner_id: str

    @property
    def name(self) -> str:
        """Return the name of the slice, which is its key in Restate."""
        return f"{self.job_id}:{self.slice}"

    @property
    def holder(self) -> str:
        """Return what the cases that this owner runs have as their `holder`."""
        return f"{self.slice}@{self.runner_id}"


class CaseDescription(NamedTuple):
    """What a pass needs to know of its case, beside the case's state."""

    title: str
    function: str
    metadata: str
    input: str
    exact_input: str | None


class StepRow(NamedTuple):
    id: str
    key: str
    digest: str
    round: int
    title: str
    activity: str = "operation"
    effect: str | None = None
    status: str = Status.PENDING
    attempts: int = 0
    failures: int = 0
    cost: int = 0
    started_at: int | None = None
    ended_at: int | None = None
    wake_at: int | None = None
    result: str | None = None
    error: str | None = None
    unpriced: int = 0
    arguments: str | None = None
    estimate: int | None = None
    exact: str | None = None
    once: str | None = None
    run_time: int | None = None
    undo: str | None = None
    answered_by: str | None = None
    settings_digest: str | None = None


class CallRow(NamedTuple):
    case_id: str
    key: str
    state: Literal["open", "delivered", "cancelled", "in_doubt"]
    position: int | None = None
    due_at: int | None = None
    cause: str | None = None


class WarningRow(NamedTuple):
    id: str
    case_id: str
    text: str


class ExchangeRow(NamedTuple):
    step_id: str
    first_step_id: str
    messages: str


class OutputRow(NamedTuple):
    id: str
    type: str
    title: str
    media_type: str
    filename: str | None
    size: int
    blob: str | None
    content: bytes | None
    reference: str | None = None


class LogRow(NamedTuple):
    step_id: str
    attempt: int
    number: int
    at: int
    text: str


class QuestionRow(NamedTuple):
    step_id: str
    kind: str
    form_schema: str
    form_name: str
    show: str | None
    notice: str | None
    assignee: str | None
    asked_at: int
    closed_at: int | None = None
    answer: str | None = None
    answered_by: str | None = None
    due_at: int | None = None
    document_id: str | None = None
    untold_since: int | None = None
    terms: str | None = None
    initial: str | None = None
    changed: str | None = None
    remind_every: int | None = None
    remind_at: int | None = None
    reminders: int = 0
    escalate_at: int | None = None
    outside: str | None = None
    link_digest: str | None = None
    link_token: str | None = None
    link_expires_at: int | None = None
    link_mailed: int | None = None
    version: str | None = None


class SettingRow(NamedTuple):
    agent: str
    mission_id: str
    name: str
    value: str
    encrypted: bool


class FileRow(NamedTuple):
    id: str
    name: str
    media_type: str
    size: int
    blob: str
    person_id: str


class RowEdit(NamedTuple):
    """A change to one row of a resource. The fields that it leaves out stay as they are at its commit."""

    key: str
    values: dict[str, Any] | None
    """These are the fields to set. None deletes the row."""
    if_new: dict[str, Any] | None
    """If the row does not exist, it is made with these other fields. With None it is not made."""

    def applied_to(self, row: dict[str, Any] | None) -> dict[str, Any] | None:
        base = self.if_new if row is None else row
        return None if self.values is None or base is None else base | self.values


class NewJob(NamedTuple):
    agent: str
    title: str
    input: str
    source: str
    started_by: str
    idempotency_key: str | None = None
    request_digest: str | None = None
    draft: bool = False
    start_at: int | None = None
    owner: str | None = None
    timing: str | None = None


class NewCase(NamedTuple):
    lane: str
    title: str
    function: str
    metadata: str
    input: str
    key: str | None = None
    digest: str | None = None
    round: int = 0
    exact_input: str | None = None


class BatchPlan(NamedTuple):
    key: str
    concurrency: int
    fail_fast: bool = False


def owners_of(job_id: str, stored: str | None) -> dict[int, Owner]:
    """Return a job's owners by their slices."""
    pairs = json.loads(stored).items() if stored else ()
    return {int(number): Owner(job_id, int(number), runner_id) for number, runner_id in pairs}
