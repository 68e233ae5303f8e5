"""The figures of a job or a mission."""

from datetime import datetime

from pydantic import Field

from casework.core.model.records import Cost, Counts, Dollars, Record, Unpriced


class Period(Record):
    at: datetime
    cases: int = Field(description="Those that ended in it.")
    cost: Dollars


class StepFigures(Record):
    """The steps that have one title."""

    title: str
    count: int
    runs: int = Field(description="Each attempt is a run, and the seconds are those of one run.")
    cost: Dollars
    mean_seconds: float
    most_seconds: float


class WaitFigures(Record):
    """The questions that have one title."""

    title: str
    count: int
    open: int
    mean_seconds: float
    total_seconds: float


class Cause(Record):
    cause: str = Field(description="An error without its numbers, ids and quoted text.")
    count: int
    example_case_id: str
    example: str = Field(description="The whole error of that case.")


class Analytics(Record):
    counts: Counts = Field(description="Cases by status.")
    cost: Cost
    unpriced: Unpriced
    mean_case_cost: Dollars
    most_case_cost: Dollars
    cases_per_hour: float | None = Field(description="From the first case's start to the last one's end.")
    period_seconds: int
    periods: list[Period]
    dearest_steps: list[StepFigures]
    slowest_steps: list[StepFigures]
    waits: list[WaitFigures]
    failures: list[Cause]
    of_latest: int | None = Field(
        description="If set, all but `counts`, `cost`, `unpriced` and `failures` is of so many latest cases."
    )
