"""The tables of budgets, reservations and held steps."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from casework.core.ledger.columns import Id, metadata
from casework.features.budgets.models import WARNING_PERCENT

budgets = Table(
    "budgets",
    metadata,
    Column("id", Id, primary_key=True),  # The id is the budget's scope.
    Column("mission_id", Id),  # This is null for the workspace's budget and for an agent's.
    Column("unit", Text, nullable=False),
    Column("period", Text, nullable=False),
    Column("limit", BigInteger, nullable=False),
    # `spent` counts from this time, which is the start of the period.
    Column("since", BigInteger, nullable=False),
    Column("spent", BigInteger, nullable=False),
    # This is true while the budget is nearly spent and nobody has been notified.
    Column("untold", Boolean, nullable=False),
)

# The bounds of the attempts that are running.
reservations = Table(
    "reservations",
    metadata,
    Column("id", Id, primary_key=True),  # The id is made of the step's id and the attempt.
    Column("scopes", Text, nullable=False),  # The scopes are separated by spaces.
    Column("cost", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    # A stopped step's reservation expires, in case its runner never says what it spent.
    Column("expires_at", BigInteger),
)

# The steps that a budget holds back.
holds = Table(
    "holds",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("budget_id", Id, nullable=False),
    Column("amount", BigInteger, nullable=False),
    # This is true if the step is in the inbox, and false if it only waits behind other steps.
    Column("asked", Boolean, nullable=False),
    Index("holds_by_budget", "budget_id", "asked", "step_id"),
)


class HoldRow(NamedTuple):
    step_id: str
    budget_id: str
    amount: int
    asked: bool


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
