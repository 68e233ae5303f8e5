"""The tables of budgets, reservations and held steps."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from casework.core.ledger.columns import Id, metadata
from casework.features.budgets.models import WARNING_PERCENT

budgets = Table(
    "budgets",
    metadata,
    Column("id", Id, primary_key=True),  # its scope
    Column("mission_id", Id),  # null for the workspace's and an agent's
    Column("unit", Text, nullable=False),
    Column("period", Text, nullable=False),
    Column("limit", BigInteger, nullable=False),
    Column("since", BigInteger, nullable=False),  # the start of the period that `spent` is of
    Column("spent", BigInteger, nullable=False),
    Column("untold", Boolean, nullable=False),  # it is nearly spent, and nobody has been notified
)

# The bounds of the attempts that are running.
reservations = Table(
    "reservations",
    metadata,
    Column("id", Id, primary_key=True),  # its step's, and its attempt
    Column("scopes", Text, nullable=False),  # with spaces between
    Column("cost", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("expires_at", BigInteger),  # after a stop, should its runner never say what it spent
)

# The steps that a budget holds back.
holds = Table(
    "holds",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("budget_id", Id, nullable=False),
    Column("amount", BigInteger, nullable=False),
    Column("asked", Boolean, nullable=False),  # it is in the inbox, not just behind other steps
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
