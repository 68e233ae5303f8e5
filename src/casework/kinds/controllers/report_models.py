"""Define what an agent that runs elsewhere tells us: a job's state, and a step that it brings to the gate."""

import base64
import hashlib
import json
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from casework.core.model import json_text, limits
from casework.core.model.records import Decision, Phase, Record
from casework.core.model.status import Status
from casework.core.model.text import MEDIA_TYPE
from casework.kinds.controllers.contract_fields import Caption, ContractModel, FieldSpecs, Prose, TheirId

REPORTED = "(reported)"
"""This is the key of the batch of a job's reported cases, and the lane of its root once no pass is left to
run.
"""

T = TypeVar("T", bound="OutputReport | StepReport | CaseReport")


def _each_once(items: list[T]) -> list[T]:
    for their_id, number in Counter(it.id for it in items).most_common(1):
        if number > 1:
            raise ValueError(f"the id {their_id!r} is there twice; give each its own")
    return items


def _within(most: int) -> AfterValidator:
    def check(value: Any) -> Any:
        if value and len(json_text.dump(value).encode()) > most:
            raise ValueError(f"it is over the limit of {limits.in_units(most)}; send less")
        return value

    return AfterValidator(check)


Spent = Annotated[Decimal, Field(ge=0, le=limits.STEP_DOLLARS)]
Value = Annotated[Any, _within(limits.VALUE_BYTES)]
Metadata = Annotated[dict[str, Any], BeforeValidator(lambda it: it or {}), _within(limits.METADATA_BYTES)]
Trouble = Annotated[Prose, BeforeValidator(lambda it: json_text.dump(it) if isinstance(it, dict) else it)]


class OutputReport(ContractModel):
    id: TheirId
    type: Caption = "output"
    title: Caption = ""
    external_id: Caption = ""
    media_type: Annotated[Caption, AfterValidator(lambda it: it if MEDIA_TYPE.fullmatch(it) else "")] = ""
    filename: Caption = ""
    content: Any = Field(default=None, description="Text, or any other JSON value.")
    content_base64: str | None = None
    _bytes: bytes | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _decode(self) -> Self:
        if self.content_base64 is not None:
            self._bytes = base64.b64decode("".join(self.content_base64.split()), validate=True)
        elif self.content is not None:
            self._bytes = (
                self.content if isinstance(self.content, str) else json_text.dump(self.content)
            ).encode()
        return self

    @property
    def data(self) -> bytes | None:
        return self._bytes


class Awaiting(ContractModel):
    """What a person is asked."""

    reason: Prose = ""
    fields: FieldSpecs = []
    show: Value = None
    surface: Caption = ""
    action: Caption = ""
    reopenable: bool = Field(default=False, description="A controller takes a changed answer later.")

    @property
    def digest(self) -> str:
        """Return a fingerprint of the question.

        It leaves out what older releases did, so that an upgrade asks no question again.
        """
        newer: Any = {"reopenable": True, "fields": {"__all__": {"item_fields", "validation", "depends_on"}}}
        return digest_of(self.model_dump(mode="json", exclude_defaults=True, exclude=newer))[:16]


class StepReport(ContractModel):
    id: TheirId
    status: Status
    title: Caption = ""
    activity: Literal["operation", "delegation"] = "operation"
    effect: Caption = ""
    cost: Spent | None = Field(default=None, description="Dollars, in all so far.")
    result: Value = None
    error: Trouble = ""
    awaiting: Awaiting | None = None
    outputs: Annotated[
        list[OutputReport], Field(max_length=limits.OUTPUTS_PER_STEP), AfterValidator(_each_once)
    ] = []


class CaseReport(ContractModel):
    id: TheirId
    status: Status | None = Field(default=None, description="Without one, it follows from its steps.")
    title: Caption = ""
    lane: Caption = "work"
    metadata: Metadata = {}
    result: Value = None
    error: Trouble = ""
    steps: Annotated[
        list[StepReport], Field(max_length=limits.STEPS_PER_CASE), AfterValidator(_each_once)
    ] = []

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()


class SourceReport(ContractModel):
    type: Literal["fresh_start", "external"] = "fresh_start"
    reference: Caption = ""
    external_ref: Caption = Field(default="", description="Another name for `reference`.")


class TotalCost(ContractModel):
    total_cost: Spent | None = Field(
        default=None, description="What its steps do not account for counts too."
    )


class Information(ContractModel):
    cost: TotalCost | None = None


class JobReport(ContractModel):
    id: TheirId = Field(description="The agent's own. Each report of one job has the same.")
    agent_slug: TheirId
    status: Status = Status.ACTIVE
    mission_id: Caption = ""
    title: Caption = ""
    source: SourceReport = SourceReport()
    information: Information | None = None
    result: Value = None
    error: Trouble = ""

    @property
    def total_cost(self) -> Decimal:
        return (self.information and self.information.cost and self.information.cost.total_cost) or Decimal()


class Report(ContractModel, defer_build=False):
    """A job's state. What it leaves out stays as it was."""

    job: JobReport
    cases: Annotated[
        list[CaseReport], Field(max_length=limits.CASES_PER_JOB), AfterValidator(_each_once)
    ] = []
    observed_at: (
        Annotated[datetime, AfterValidator(lambda it: it if it.tzinfo else it.replace(tzinfo=UTC))] | None
    ) = Field(default=None, description="If it is given, a state from before the latest is passed over.")


class Checkpoint(ContractModel, defer_build=False):
    """A step at the gate."""

    case_id: TheirId
    step_id: TheirId
    occurrence_id: TheirId | None = Field(default=None, description="For a step that comes more than once.")
    phase: Phase = "before"
    title: Caption = ""
    effect: Caption = ""
    args: Annotated[dict[str, Any], _within(limits.VALUE_BYTES)] = {}
    estimate: Spent | None = Field(default=None, description="The most dollars that it costs.")
    result: Value = Field(default=None, description="For the phase `after`.")
    cost: Spent | None = Field(default=None, description="For the phase `after`.")


class Verdict(Record):
    decision: Decision
    reason: str | None = Field(description="Why it is not allowed.")
    step_id: str = Field(description="Casework's id of the step.")


class AnswerRecord(Record):
    """With the agent's own ids."""

    case_id: str
    step_id: str
    answer: Any
    answered_by: str
    answered_at: datetime


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
