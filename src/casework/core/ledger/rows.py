"""Rows as they go in and out of the ledger. Each field is the column of that name in `tables.py`."""

from typing import Any, Literal, NamedTuple

from casework.core.model.clock import SECOND
from casework.core.model.status import Status

NEW = 0
"""This is the `due_at` of a case that has had no pass. Cases that resume are taken before these."""


class Lease(NamedTuple):
    """A pass's right to write to its case. It ends when the case takes a new epoch."""

    case_id: str
    epoch: int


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


class RunnerRow(NamedTuple):
    id: str
    url: str
    agents: str
    joined_at: int
    seen_at: int

    def is_living(self, now: int) -> bool:
        return self.seen_at > now - 30 * SECOND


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
