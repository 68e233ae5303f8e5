"""What is spent, and the budgets that limit it."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from casework.model import limits
from casework.model.clock import DAY, to_datetime, to_micros
from casework.model.money import NANOS
from casework.model.records import Dollars, Record

Unit = Literal["usd", "tokens"]
Period = Literal["total", "day", "month"]
Dimension = Literal["mission", "agent", "model", "day"]

WORKSPACE = "workspace"
"""The scope above all others: `agents/SLUG`, `missions/ID` and `jobs/ID`."""
WARNING_PERCENT = 80

_Rate = Annotated[Decimal, Field(ge=0, le=limits.STEP_DOLLARS)]


class Tokens(NamedTuple):
    """Of one model call. Those of the cache are part of the input, and reasoning is part of the output."""

    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    output_tokens: int = 0


class Price(BaseModel):
    """Dollars for a million tokens. Where a price for the cache is left out, that of input counts."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: _Rate
    output: _Rate
    cached_input: _Rate | None = None
    cache_write: _Rate | None = None

    def cost(self, tokens: Tokens) -> int:
        """In nanodollars."""
        fresh = max(tokens.input_tokens - tokens.cached_tokens - tokens.cache_write_tokens, 0)
        parts = (
            (fresh, self.input),
            (tokens.cached_tokens, self.cached_input),
            (tokens.cache_write_tokens, self.cache_write),
            (tokens.output_tokens, self.output),
        )
        return round(sum(n * (self.input if rate is None else rate) for n, rate in parts) * NANOS / 10**6)


class Bound(NamedTuple):
    """The most that one attempt of a step can spend."""

    cost: int | None = None
    """Nanodollars. None without an estimate."""
    tokens: int = 0
    unpriced: str | None = None
    """For a model whose price is unknown: the setting to add."""

    @property
    def reserves(self) -> bool:
        return bool(self.cost or self.tokens)

    def needs(self, unit: str) -> int:
        """What a budget must have left. Without an estimate, anything at all will do."""
        return self.tokens if unit == "tokens" else 1 if self.cost is None else self.cost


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


class CostRow(Record):
    """What was spent in one group. The fields that the rows are not grouped by are null."""

    day: date | None = None
    mission_id: str | None = None
    mission: str | None = None
    agent: str | None = None
    provider: str | None = None
    model: str | None = Field(default=None, description="Empty for what `add_cost` declared.")
    cost: Dollars | None
    unpriced: int
    charges: int
    input_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    output_tokens: int


def period_at(period: str, now: int) -> tuple[int, int | None]:
    """When the period that holds `now` began, and when it ends."""
    if period == "total":
        return 0, None
    day = now - now % DAY
    if period == "day":
        return day, day + DAY
    first = to_datetime(day).replace(day=1)
    return to_micros(first), to_micros(to_datetime(to_micros(first) + 32 * DAY).replace(day=1))


def in_unit(stored: int, unit: str) -> Decimal:
    return Decimal(stored) if unit == "tokens" else Decimal(stored) / NANOS
