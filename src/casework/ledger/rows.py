"""Rows as they go in and out of the ledger. Each field is the column of that name in `tables.py`."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from casework.model.clock import SECOND
from casework.model.costs import WARNING_PERCENT, Tokens
from casework.model.rules import Match
from casework.model.status import Status

NEW = 0
"""The `due_at` of a case that has had no pass. Cases that resume are taken before these."""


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


class ChargeRow(NamedTuple):
    id: str
    provider: str
    model: str
    cost: int | None
    units: float | None = None
    estimated: bool = False
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    output_tokens: int = 0
    at: int = 0
    corrected: bool = False

    @property
    def tokens(self) -> Tokens:
        return Tokens(*(getattr(self, name) for name in Tokens._fields))


class SpendingRow(NamedTuple):
    day: int
    mission_id: str
    agent: str
    via: str
    provider: str
    model: str
    cost: int
    unpriced: int
    charges: int
    input_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    output_tokens: int


class HoldRow(NamedTuple):
    step_id: str
    budget_id: str
    amount: int
    asked: bool


class ExchangeRow(NamedTuple):
    step_id: str
    first_step_id: str
    messages: str


class DecisionRow(NamedTuple):
    id: str
    at: int
    phase: str
    decision: str
    scope: str
    rule: str
    version: int
    when: str
    error: str | None
    covers: str | None


class Ruling(NamedTuple):
    """What the rules decide about a step."""

    phase: str
    decision: str
    matches: list[Match]
    """The rules that decide it."""
    show: str | None = None
    """For a pause: what a person is shown."""
    covers: str | None = None
    """For a pause: a digest of all that they approve."""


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


class WaitRow(NamedTuple):
    step_id: str
    name: str
    form_schema: str
    form_name: str


class EventRow(NamedTuple):
    id: str
    case_id: str | None
    name: str
    data: str
    idempotency_key: str | None
    step_id: str | None = None


class Credential(NamedTuple):
    id: str
    digest: str
    kind: Literal["session", "token", "invitation"]
    person_id: str
    name: str
    expires_at: int | None
    owner_proof: str | None = None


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


class MessageRow(NamedTuple):
    id: str
    channel: str
    recipient: str
    body: str
    attempts: int


class RunnerRow(NamedTuple):
    id: str
    url: str
    agents: str
    joined_at: int
    seen_at: int

    def is_living(self, now: int) -> bool:
        return self.seen_at > now - 30 * SECOND


class ControllerRow(NamedTuple):
    id: str
    name: str
    key_digest: str | None
    url: str | None
    api_key: str | None
    public_key: str | None
    agents: str
    checked_at: int | None
    trouble: str | None


class ReportedCaseRow(NamedTuple):
    id: str
    their_id: str
    digest: str | None
    known: str


class ErrandRow(NamedTuple):
    id: str
    kind: str
    """`surface`, `answer` or `gate`."""
    detail: str
    attempts: int = 0
    sent_at: int | None = None
    notice: str | None = None


class RowEdit(NamedTuple):
    """A change to one row of a resource. The fields that it leaves out stay as they are at its commit."""

    key: str
    values: dict[str, Any] | None
    """None deletes the row."""
    if_new: dict[str, Any] | None
    """The other fields, should there be no such row. With None, there then stays none."""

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


# The columns that change while work goes on. `Books` loads these and writes back what differs.


@dataclass(slots=True)
class MissionState:
    id: str
    name: str
    metadata: str
    agents: str | None
    counts: str
    cost: int
    unpriced: int
    policy: int


@dataclass(slots=True)
class JobState:
    id: str
    mission_id: str
    agent: str
    title: str
    started_by: str
    source: str
    parent_step_id: str | None
    top_job_id: str
    depth: int
    status: str
    counts: str
    cost: int
    unpriced: int
    round: int
    case_count: int
    batch_count: int
    draft: bool
    revision: int
    paused: bool
    version: int | None
    started_at: int | None
    ended_at: int | None
    trouble: str | None


@dataclass(slots=True)
class ReportedJob:
    id: str
    origin: str
    their_id: str
    token: str
    status: str | None
    result: str | None
    error: str | None
    observed_at: int | None
    total_cost: int
    steps_cost: int
    charges: int
    sync_at: int
    quiet: int
    stops: int
    stopped_at: int | None


@dataclass(slots=True)
class BatchState:
    id: str
    key: str
    concurrency: int
    fail_fast: bool
    sealed: bool
    halted: bool
    open_count: int
    round: int


@dataclass(slots=True)
class CaseState:
    id: str
    job_id: str
    batch_id: str | None
    lane: str
    status: str
    epoch: int
    holder: str | None
    due_at: int | None
    crashes: int
    watched: bool
    step_count: int
    cost: int
    unpriced: int
    started_at: int | None
    ended_at: int | None


@dataclass(slots=True)
class BudgetState:
    id: str
    mission_id: str | None
    unit: str
    period: str
    limit: int
    since: int
    spent: int
    untold: bool

    @property
    def nearly_spent(self) -> bool:
        return self.spent * 100 >= self.limit * WARNING_PERCENT
