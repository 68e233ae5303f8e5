"""The table of locks."""

from sqlalchemy import BigInteger, Column, Index, Table

from casework.core.ledger.columns import Id, metadata

# The steps that hold or wait for a lock. The one with the lowest position holds it.
locks = Table(
    "locks",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("mission_id", Id, nullable=False),
    Column("key", Id, nullable=False),
    Column("position", BigInteger, nullable=False),
    Index("locks_in_line", "mission_id", "key", "position", unique=True),
)
