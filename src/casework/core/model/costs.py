"""Define tokens, prices and charges."""

from decimal import Decimal
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.money import NANOS

WORKSPACE = "workspace"
"""This scope of rules and budgets is above all the others, which are `agents/SLUG`, `missions/ID` and
`jobs/ID`.
"""

_Rate = Annotated[Decimal, Field(ge=0, le=limits.STEP_DOLLARS)]


class Tokens(NamedTuple):
    """The tokens of one model call.

    Those of the cache are part of the input, and reasoning is part of the output.
    """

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
        """Return what these tokens cost, in nanodollars."""
        fresh = max(tokens.input_tokens - tokens.cached_tokens - tokens.cache_write_tokens, 0)
        parts = (
            (fresh, self.input),
            (tokens.cached_tokens, self.cached_input),
            (tokens.cache_write_tokens, self.cache_write),
            (tokens.output_tokens, self.output),
        )
        return round(sum(n * (self.input if rate is None else rate) for n, rate in parts) * NANOS / 10**6)


class MaxCost(NamedTuple):
    """The most that one attempt of a step can spend."""

    cost: int | None = None
    """This is in nanodollars. It is None for a step without an estimate."""
    tokens: int = 0
    unpriced: str | None = None
    """For a model whose price is unknown, this says which setting to add."""

    @property
    def reserves(self) -> bool:
        return bool(self.cost or self.tokens)

    def needs(self, unit: str) -> int:
        """Return how much a budget must have left.

        For a step without an estimate, any amount above zero will do.
        """
        return self.tokens if unit == "tokens" else 1 if self.cost is None else self.cost


class ChargeRow(NamedTuple):
    id: str
    provider: str
    model: str
    cost: int | None
    units: float | None = None
    estimated: bool = False
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    output_tokens: int = 0
    at: int = 0
    corrected: bool = False

    @property
    def tokens(self) -> Tokens:
        return Tokens(*(getattr(self, name) for name in Tokens._fields))
