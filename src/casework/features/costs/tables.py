"""The table of daily totals."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Table, Text

from casework.core.ledger.columns import ADDED_TO, Id, metadata
from casework.core.ledger.tables import TOKEN_COLUMNS

# The charges, added up. These rows outlive their jobs.
spending = Table(
    "spending",
    metadata,
    Column("day", BigInteger, primary_key=True),
    Column("mission_id", Id, primary_key=True),
    Column("agent", Text, primary_key=True),
    # These are the agents that delegated the work, separated by spaces.
    Column("via", Text, primary_key=True),
    Column("provider", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    *(
        Column(name, BigInteger, nullable=False, info=ADDED_TO)
        for name in ("cost", "unpriced", "charges", *TOKEN_COLUMNS)
    ),
)


class SpendingRow(NamedTuple):
    day: int
    mission_id: str
    agent: str
    via: str
    provider: str
    model: str
    cost: int
    unpriced: int
    charges: int
    input_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    output_tokens: int
