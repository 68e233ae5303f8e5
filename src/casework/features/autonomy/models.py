"""A policy as operators set it, and as the API gives it."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from casework.core.model import limits
from casework.core.model.records import Line, Name, Record

Condition = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.EXPRESSION_CHARS)]


class AutonomyPolicy(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: Line
    question: Name = Field(description="Its title.")
    max_error: float = Field(
        ge=0.0001, le=0.5, description="The share of wrong suggestions that is acceptable."
    )
    sample: float = Field(ge=0, le=1, description="The share of questions that people still get.")
    when: Condition | None = Field(default=None, description="A condition on the suggested values, in CEL.")


class AutonomyPolicies(BaseModel):
    model_config = ConfigDict(extra="forbid")

    policies: Annotated[list[AutonomyPolicy], Field(max_length=limits.POLICIES)]

    @model_validator(mode="after")
    def _one_for_each_question(self) -> Self:
        if len({(it.agent, it.question) for it in self.policies}) < len(self.policies):
            raise ValueError("two policies are for the same question. Keep one")
        return self


class VersionStanding(Record):
    version: str
    automatic: bool
    answered: int = Field(description="People's answers that count for it.")
    corrected: int
    error_below: float = Field(description="With 95% confidence, its error rate is below this.")
    answers_needed: int = Field(description="Until it is automatic, if none of them is a correction.")


class PolicyStanding(AutonomyPolicy):
    automatic: bool = Field(description="Whether any version is.")
    versions: list[VersionStanding] = Field(description="Those of today's code, the newest first.")


class Autonomy(Record):
    policies: list[PolicyStanding]


class PolicyPreview(Record):
    """What a policy would have done to the questions that people have answered."""

    answered: int
    covered: int = Field(description="Those that meet its condition.")
    automatic: int = Field(description="Those that it would have answered itself.")
    missed: int = Field(description="Those among them that a person in fact corrected.")
    missed_case_ids: list[str]
    standing: PolicyStanding = Field(description="Where it would stand once it is saved.")
    warnings: list[str]
