"""What a replay is asked to do, and what it has found."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.records import Dollars, Line, Record
from casework.core.model.status import Status
from casework.features.case_sets.models import CaseChoice

Outcome = Literal["same", "changed", "diverged", "failed"]
_Amount = Annotated[Decimal, Field(ge=0, le=limits.STEP_DOLLARS, allow_inf_nan=False)]


class ReplayBudget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: Annotated[Decimal, Field(ge=0, le=10**9, allow_inf_nan=False)]
    unit: Literal["usd", "tokens"] = "usd"


class NewReplay(CaseChoice):
    """Which cases to run again, and with what."""

    rerun: Annotated[list[Line], Field(max_length=limits.RERUN_TITLES)] = Field(
        default=[], description="The titles of steps that run for real. They must have no effect."
    )
    model: Line | None = Field(default=None, description="PROVIDER:MODEL, for every call of a model.")
    budget: _Amount | ReplayBudget | None = Field(default=None, description="A number is in dollars.")
    spec: str | None = Field(
        default=None, description="A workflow's text, to run in place of the published one."
    )
    draft: bool = Field(default=False, description="Run the caller's saved draft of the workflow.")


class Estimate(Record):
    """What a replay would cost if every model call of its cases differed from the record."""

    agent: str
    cases: int
    model_calls: int
    tokens: int
    cost: Dollars | None = Field(description="Null if a price is unknown.")
    budget: Dollars | None
    token_budget: int | None


class Difference(Record):
    field: str
    before: Any
    after: Any


class Divergence(Record):
    """A step that the case needs, and that has no record to stand in for it."""

    step: str
    reason: str
    effect: str | None = None
    arguments: dict[str, Any] | None = Field(default=None, description="It would have run with these.")


class Score(Record):
    """How the old and the new suggestion for one question compare with what a person answered."""

    question: str
    fields: list[str]
    wrong_before: list[str]
    wrong_after: list[str]
    is_reached: bool = Field(default=True, description="A question that was not reached counts as wrong.")


class Spending(Record):
    cost: Dollars = Decimal(0)
    unpriced: int = 0
    seconds: float = Field(default=0, description="The time that the steps ran, without any waiting.")


class Tally(Record):
    changed_fields: list[str] = []
    scores: list[Score] = []
    before: Spending
    after: Spending
    steps_run: list[str] = Field(default=[], description="The titles of the steps that ran for real.")


class Details(Record):
    differences: list[Difference] = []
    answers: dict[str, Any] = Field(default={}, description="What people answered in the fields that differ.")
    divergences: list[Divergence] = []
    error: str | None = None


class ReplayedCase(Tally, Details):
    case_id: str
    title: str
    outcome: Outcome


class AgreementChange(Record):
    """The share of the suggestions that are what people finally answered. It is null without any."""

    answered: int
    before: float | None
    after: float | None


class FieldChange(AgreementChange):
    question: str
    field: str


class Comparison(AgreementChange):
    fields: list[FieldChange]
    unreached: int
    better: int = Field(description="Cases with more right suggestions than before.")
    worse: int
    p_value: float = Field(description="Of the two-sided exact sign test on those cases.")
    verdict: Literal["better", "worse", "no clear difference"]


class ReplaySummary(Record):
    id: str
    title: str
    agent: str
    mission_ids: list[str]
    status: Status
    error: str | None
    started_by: str
    created_at: datetime
    ended_at: datetime | None
    model: str | None
    rerun: list[str]
    version: str | None
    cost: Dollars = Field(description="What the replay itself has spent.")
    unpriced: int
    model_calls: int
    budget: Dollars | None
    token_budget: int | None


class ReplayRecord(ReplaySummary):
    cases: int
    counts: dict[Outcome, int]
    agreement: Comparison
    changed_fields: dict[str, int] = Field(description="In how many cases each field differs.")
    before: Spending = Field(description="What the cases that are the same or changed took at the time.")
    after: Spending = Field(description="What they would take now.")
    warnings: list[str]
