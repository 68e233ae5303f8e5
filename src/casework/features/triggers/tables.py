"""The tables of the triggers' state and of what has arrived."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from casework.core.ledger.columns import Id, metadata

# Code and `casework.toml` declare the triggers. One gets a row here when something first happens to it.
triggers = Table(
    "triggers",
    metadata,
    Column("id", Id, primary_key=True),  # This is its kind and its name, such as "mailbox invoices".
    Column("paused", Boolean, nullable=False),
    Column("position", Text),  # A trigger that looks for work notes here how far it has got.
    Column("checked_at", BigInteger),
    Column("problem", Text),
    Column("problem_at", BigInteger),  # The trigger has not worked since this time.
    Column("refusals", Text, nullable=False),  # This lists the latest ones.
    Column("job_id", Id),  # Arrivals are added to this job for as long as `job_key` stays the same.
    Column("job_key", Text),
)

# A row outlives its job, so that a message which is seen again never becomes a second case.
arrivals = Table(
    "arrivals",
    metadata,
    Column("trigger", Id, primary_key=True),
    Column("digest", Id, primary_key=True),  # This is a digest of the sender's own id for it.
    Column("at", BigInteger, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("target_id", Id, nullable=False),  # This is the case or the job that it became or was given to.
    Column("event_id", Id),
    Index("arrivals_in_order", "trigger", "at"),
)
