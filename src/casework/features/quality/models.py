"""Agreement as the API gives it."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from casework.core.model.records import Record


class Share(Record):
    answered: int
    unchanged: int = Field(description="For an approval, those that were approved.")
    low: float = Field(description="The lower end of a 95% interval for the share that is unchanged.")
    high: float


class WeekShare(Share):
    week: date = Field(description="Its Monday, in UTC.")


class VersionShare(Share):
    version: str | None = Field(description="Null for questions that were asked before versions were kept.")
    since: datetime


class CorrectedCase(Record):
    case_id: str
    title: str
    fields: list[str]


class QuestionAgreement(Share):
    question: str = Field(description="Its title.")
    kind: Literal["question", "approval", "rule"]
    automatic: int = Field(description="Answers that a policy gave. They are in no other figure.")
    fields: dict[str, Share]
    weeks: list[WeekShare]
    versions: list[VersionShare]
    corrected: list[CorrectedCase] = Field(description="The latest that were corrected or refused.")


class Agreement(Record):
    items: list[QuestionAgreement]
    complete: bool = Field(description="False if older answers were left out.")
