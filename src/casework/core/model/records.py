"""The record as people and programs read it: what the JSON API answers and the console draws."""

import mimetypes
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from casework.core.model import limits
from casework.core.model.status import Status
from casework.core.model.text import is_email

T = TypeVar("T")

Dollars = Annotated[Decimal, PlainSerializer(float, return_type=float, when_used="json")]
Line = Annotated[str, Field(min_length=1, max_length=limits.TITLE_CHARS, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Name = Annotated[Line, StringConstraints(strip_whitespace=True)]
Counts = dict[Status, int]
QuestionKind = Literal["question", "rule", "budget", "unsure", "approval"]
Decision = Literal["allow", "pause", "stop"]
Phase = Literal["before", "after"]
Cost = Annotated[Dollars | None, Field(description="What is known of it. Null if all of it is unknown.")]
Unpriced = Annotated[int, Field(description="How many of its charges are of unknown cost.")]
Moment = Annotated[datetime, AfterValidator(lambda it: it.replace(tzinfo=it.tzinfo or UTC))]
"""This is a time or a day. Without a time zone it is in UTC."""
AUTONOMY = "autonomy"
"""A question that a policy has answered is recorded as answered by this."""
ChosenId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
"""A client makes up this id itself, so that it can send a request again."""

_SCHEMA: Any = Field(serialization_alias="schema", validation_alias="schema")
"""The field is called `schema` only in JSON, since Pydantic's models have a method of that name."""

Selection = Annotated[list[Line], Field(min_length=1, max_length=limits.SELECTION)]


class Record(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True, defer_build=True)


class Page(Record, Generic[T]):
    """Part of a list. Pass `next` as `after` to get the rest."""

    items: list[T]
    next: str | None


class Source(Record):
    """Where a job came from: started here, or taken over from another system."""

    model_config = ConfigDict(extra="forbid")

    type: Literal["fresh_start", "external"] = "fresh_start"
    reference: Line | None = Field(default=None, exclude_if=lambda reference: reference is None)

    @model_validator(mode="after")
    def _reference_goes_with_external(self) -> Self:
        if (self.type == "external") != (self.reference is not None):
            raise ValueError("an external source needs a `reference`, and a fresh start takes none")
        return self


class ActionRecord(Record):
    name: str
    title: str
    description: str
    on: str = Field(description='"job", "case", or the name of the case function whose cases have it.')
    mutating: bool
    lane: str = Field(description="Where a mutating action's case goes. `setup` ones are for drafts.")
    form_schema: dict[str, Any] | None = _SCHEMA


class ResourceRecord(Record):
    name: str
    title: str
    key: str
    row_schema: dict[str, Any] = _SCHEMA


class AgentRecord(Record):
    slug: str
    title: str
    description: str
    version: int | None = Field(description="Of a workflow. Null for an agent in Python.")
    source_digest: str | None = Field(default=None, description="Of an agent in Python, with its helpers.")
    chats: bool = Field(description="Whether it is a chat agent, whose jobs are threads.")
    can_be_launched: bool = Field(default=True, description="Whether a person can start a job of it.")
    lanes: dict[str, str]
    output_types: dict[str, str]
    input_schema: dict[str, Any]
    configure: bool = Field(description="Whether its jobs begin as drafts.")
    settings_schema: dict[str, Any] | None
    actions: list[ActionRecord]
    resources: list[ResourceRecord]
    datasets: list[str]
    dashboards: dict[str, str]


class MissionRecord(Record):
    id: str
    name: str
    metadata: dict[str, Any]
    agents: list[str] | None = Field(description="The agents that may work on it; null means all.")
    counts: Counts = Field(description="Its jobs by status.")
    cost: Cost
    unpriced: Unpriced
    created_at: datetime


class Progress(Record):
    """What jobs, cases and steps have in common."""

    id: str
    title: str
    status: Status
    cost: Cost
    unpriced: Unpriced
    result: Any
    error: str | None
    traceback: str | None
    started_at: datetime | None
    ended_at: datetime | None


class JobRecord(Progress):
    agent_slug: str
    mission_id: str
    source: Source
    counts: Counts = Field(description="Its cases by status.")
    lanes: dict[str, Counts] = Field(description="The same for each lane that has cases.")
    parent_step_id: str | None = Field(description="The step that delegated this job.")
    draft: bool = Field(description="It is being configured, and waits to be started.")
    revision: int = Field(description="Of its input.")
    version: int | None = Field(description="Of its workflow, once it has begun.")
    paused: bool
    start_at: datetime | None
    started_by: str
    created_at: datetime
    reported: bool = Field(description="It runs elsewhere, and its agent reports how it goes.")
    trouble: str | None = Field(description="What is wrong between Casework and its controller.")

    @property
    def holds_arrivals(self) -> bool:
        return is_trigger(self.started_by)


def is_trigger(started_by: str) -> bool:
    """Return whether a job that was started by this holds a day's arrivals. No address has a space."""
    return started_by.startswith(("mailbox ", "webhook "))


class OutputRecord(Record):
    id: str
    type: str
    title: str
    media_type: str
    filename: str | None
    size: int
    loaded: bool = Field(default=True, description="If not, its agent has the content, and `size` is 0.")

    @property
    def saved_as(self) -> str:
        return self.filename or self.type + (mimetypes.guess_extension(self.media_type.split(";")[0]) or "")


class LogLine(Record):
    attempt: int
    at: datetime
    text: str


class Terms(Record):
    """Who may answer a question, and how many must approve. Each name is an address or a group's name."""

    by: list[list[str]] = Field(default=[], description="A person must be named in each of these lists.")
    exclude: list[str] = []
    approvals: int = 1
    approved_by: list[str] = Field(default=[], description="Those who have approved so far.")
    notes: list[str] = Field(default=[], description="What they wrote.")
    escalate_to: list[str] = []
    escalated: bool = Field(default=False, description="Those in `escalate_to` may now answer too.")

    def to_json(self) -> str | None:
        """Return the terms as they are stored, which is as null if they restrict nothing."""
        return None if self == Terms() else self.model_dump_json(exclude_defaults=True)


class QuestionRecord(Record):
    """Something that a person is asked, and their answer once it is given."""

    step_id: str
    case_id: str
    job_id: str
    mission_id: str
    title: str
    case_title: str
    job_title: str
    kind: QuestionKind
    form_schema: dict[str, Any] = _SCHEMA
    form_name: str = Field(default="", exclude=True)
    show: Any
    document_id: str | None = Field(description="The output or the file that is under review.")
    notice: str | None = Field(description="Why it is asked, where the agent did not ask it itself.")
    assignee: str | None
    asked_at: datetime
    due_at: datetime | None
    open: bool
    answer: Any
    answered_by: str | None
    answered_at: datetime | None
    least_role: Literal["reviewer", "operator", "admin"] = Field(
        description="The least role that may answer it."
    )
    terms: Terms | None = None
    initial: dict[str, Any] | None = Field(default=None, description="The values that its form begins with.")
    changed: list[str] | None = Field(
        default=None, description="The fields in which the answer differs from them."
    )
    reminders: int = 0
    escalate_at: datetime | None = None
    outside: str | None = Field(
        default=None, description="The address of the person without an account who is asked."
    )
    link: str | None = Field(default=None, description="Their link, while it works. Only operators get it.")
    link_expires_at: datetime | None = Field(default=None, description="Null once the link is revoked.")
    link_is_mailed: bool = Field(default=False, description="Whether a mail with the link has been queued.")
    version: str | None = Field(
        default=None, description="Of the agent, with the model and instructions of its calls."
    )
    automatic: bool = Field(
        default=False, description="A policy has accepted `initial`, and no person saw it."
    )
    sealed_link: str | None = Field(default=None, exclude=True)


class AwaitedEvent(Record):
    name: str
    form_schema: dict[str, Any] = _SCHEMA


class ChargeRecord(Record):
    """What one attempt spent with one provider."""

    id: str
    attempt: int
    at: datetime
    provider: str | None
    model: str | None
    cost: Dollars | None = Field(description="Null if it is unknown.")
    units: float | None
    input_tokens: int
    cached_tokens: int = Field(description="The part of the input that was read from the cache.")
    cache_write_tokens: int = Field(description="The part of the input that was written to it.")
    reasoning_tokens: int = Field(description="Part of the output, where the provider tells it apart.")
    output_tokens: int
    estimated: bool = Field(description="The provider did not count these tokens, so Casework did.")
    corrected: bool


class DecisionRecord(Record):
    """What a rule decided about a step."""

    at: datetime
    phase: Phase
    decision: Decision
    scope: str
    rule: str
    version: int
    when: str
    error: str | None = Field(description="Why the rule could not be evaluated.")
    approved: bool | None
    answered_by: str | None
    note: str | None


class ToolCall(Record):
    id: str
    name: str
    arguments: str


class SentFile(Record):
    """A file that a model was given. `GET /api/outputs/{file_id}` has its content."""

    file_id: str
    name: str
    media_type: str
    size: int


class Said(Record):
    """One message to or from a model."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    thinking: str = ""
    calls: list[ToolCall] = []
    call_id: str | None = Field(default=None, description="The call that a tool's message answers.")
    failed: bool = Field(default=False, description="A tool's error, or a reply that was not used.")
    files: list[SentFile] = []


class StepCorrection(Record):
    by: str
    original: Any = Field(description="The result that the step itself gave.")


class StepRecord(Progress):
    activity: Literal["operation", "delegation"]
    effect: str | None
    arguments: dict[str, Any] | None = Field(description="As rules see them, without the large ones.")
    estimate: Dollars | None
    attempts: int
    wake_at: datetime | None = Field(description="When its timer or its time to answer runs out.")
    outputs: list[OutputRecord]
    logs: list[LogLine]
    question: QuestionRecord | None
    event: AwaitedEvent | None = Field(description="What it waits for, while it does.")
    child_job_id: str | None
    charges: list[ChargeRecord]
    decisions: list[DecisionRecord]
    messages: list[Said] = Field(description="What a model call added to its conversation.")
    held_by: str | None = Field(description="The scope of the budget that it waits for.")
    undo: Literal["possible", "undone", "set_aside"] | None = Field(
        default=None, description="It has an undo, it was undone, or a redo has left it behind."
    )
    correction: StepCorrection | None = None
    other_case_id: str | None = Field(
        default=None, description="The case that won the claim, or that holds the lock which it waits for."
    )


class CaseRecord(Progress):
    job_id: str
    function: str
    lane: str
    metadata: dict[str, Any]
    step_count: int
    erased: bool = Field(
        default=False, description="Its data is erased. Its status, times and costs are left."
    )


class CaseRow(CaseRecord):
    """A case in a list."""

    latest_step: str | None


class CaseDetail(CaseRecord):
    input: Any
    undoing: bool = Field(default=False, description="Its steps are being undone, so it is still open.")
    steps: list[StepRecord]


class JobCost(Record):
    total_cost: Cost


class JobInformation(Record):
    cost: JobCost


class WarningRecord(Record):
    """Something was accepted, but it may not do what its author meant."""

    text: str
    case_id: str | None = Field(description="One of the cases that it is about.")


class JobDetail(JobRecord):
    warnings: list[WarningRecord]
    information: JobInformation
    steps: list[StepRecord] = Field(description="The steps of the job's own function.")


class JobState(Record):
    """A job with one page of its cases."""

    job: JobDetail
    cases: list[CaseDetail]
    next: str | None


class RowRecord(Record):
    """One row of a mission's resource."""

    key: str
    values: dict[str, Any]
    revision: int
    updated_at: datetime | None = Field(description="Null for a row that a controller keeps.")
    updated_by: str | None


def _email(text: str) -> str:
    if not is_email(text.strip()):
        raise ValueError("this is not an email address")
    return text.strip().lower()


Email = Annotated[str, AfterValidator(_email)]
