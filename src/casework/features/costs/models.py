"""Costs as the API gives them."""

from datetime import date
from typing import Literal

from pydantic import Field

from casework.core.model.records import Dollars, Record

Dimension = Literal["mission", "agent", "model", "day"]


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
