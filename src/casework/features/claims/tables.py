"""The table of claims."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table

from casework.core.ledger.columns import Id, metadata, partial

IS_HELD = "is_held"

# There is one row for each call of `case.claim`, whether it won or lost.
claims = Table(
    "claims",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("mission_id", Id, nullable=False),
    Column("key", Id, nullable=False),
    Column("winner_id", Id, nullable=False),  # This case had the claim when the step asked for it.
    Column("is_held", Boolean, nullable=False),  # This is true in the winner's row until it is released.
    Column("at", BigInteger, nullable=False),
    Index("claims_held", "mission_id", "key", unique=True, **partial(IS_HELD)),
)
