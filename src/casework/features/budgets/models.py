"""Budgets as people set and read them, and the periods in which they count."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from casework.core.model import limits
from casework.core.model.clock import DAY, to_datetime, to_micros
from casework.core.model.money import NANOS
from casework.core.model.records import Dollars, Record

Unit = Literal["usd", "tokens"]
Period = Literal["total", "day", "month"]
WARNING_PERCENT = 80


class Allowance(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: Annotated[Dollars, Field(ge=0)]
    period: Period = Field(default="total", description="Days and months begin at midnight, UTC.")
    unit: Unit = "usd"

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        most = limits.BUDGET_TOKENS if self.unit == "tokens" else limits.BUDGET_DOLLARS
        if self.limit > most or (self.unit == "tokens" and self.limit % 1):
            raise ValueError(
                f"`limit` must be at most {most:,}"
                if self.limit > most
                else "`limit` must be a whole number of tokens"
            )
        return self

    @property
    def stored_limit(self) -> int:
        return int(self.limit if self.unit == "tokens" else self.limit * NANOS)


class BudgetRecord(Record):
    scope: str = Field(description="`workspace`, `agents/SLUG`, `missions/ID` or `jobs/ID`.")
    title: str
    limit: Dollars | None = Field(description="Null if there is no budget here.")
    period: Period
    unit: Unit
    spent: Dollars = Field(description="In this period.")
    reserved: Dollars = Field(description="By the steps that are running.")
    renews_at: datetime | None
    warning: bool = Field(description=f"{WARNING_PERCENT}% of it is spent.")
    waiting: int = Field(description="Steps that are in the inbox for lack of it.")


def period_at(period: str, now: int) -> tuple[int, int | None]:
    """Return when the period that holds `now` began, and when it ends."""
    if period == "total":
        return 0, None
    day = now - now % DAY
    if period == "day":
        return day, day + DAY
    first = to_datetime(day).replace(day=1)
    return to_micros(first), to_micros(to_datetime(to_micros(first) + 32 * DAY).replace(day=1))


def in_unit(stored: int, unit: str) -> Decimal:
    return Decimal(stored) if unit == "tokens" else Decimal(stored) / NANOS
