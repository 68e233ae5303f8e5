"""What processes that share a ledger know of each other."""

from sqlalchemy import BigInteger, Column, Table, Text

from casework.ledger.tables.base import Id, metadata

runners = Table(
    "runners",
    metadata,
    Column("id", Id, primary_key=True),  # follows from its address, and ends the names of its shifts
    Column("url", Text, nullable=False),
    Column("agents", Text, nullable=False),  # none while it drains
    Column("joined_at", BigInteger, nullable=False),
    Column("seen_at", BigInteger, nullable=False),
)

# By these a process finds out whether it has the same secrets key and outputs as the others.
proofs = Table(
    "proofs",
    metadata,
    Column("name", Id, primary_key=True),
    Column("value", Text, nullable=False),
)

# Each writer's last commit on PostgreSQL, for when its answer is lost. The transaction's own id would not do:
# after a crash, the id of one that never reached the log is given to another.
receipts = Table(
    "receipts",
    metadata,
    Column("writer", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
)
