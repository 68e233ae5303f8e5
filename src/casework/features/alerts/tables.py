"""The tables of alerts, of who subscribes to them, and of recent endings."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata, partial

UNTOLD = "untold"

alerts = Table(
    "alerts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("mission_id", Id),  # An alert without a mission is for admins.
    Column("agent", Text),
    Column("cause", Text, nullable=False),  # Only one alert with these four values is open at a time.
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("count", Integer, nullable=False),
    Column("job_ids", Text, nullable=False),  # These are the latest jobs that failed, with spaces between.
    Column("opened_at", BigInteger, nullable=False),
    Column("changed_at", BigInteger, nullable=False),
    Column("succeeded_at", BigInteger),  # A job of the agent has completed since the last one failed.
    Column("resolved_at", BigInteger),
    Column("dismissed_by", Text),
    Index("alerts_open", "id", **partial("resolved_at IS NULL")),
)

# A person or a channel that has no row here gets the default.
subscriptions = Table(
    "alert_subscriptions",
    metadata,
    Column("subscriber", Id, primary_key=True),  # This is a person's id or a channel's name.
    Column("kinds", Text, nullable=False),  # They are separated by spaces.
)

# What ended in one job in one commit. Rows are only added there, so jobs share no lock for this.
endings = Table(
    "endings",
    metadata,
    Column("id", Id, primary_key=True),  # Ids sort by time.
    Column("job_id", Id, nullable=False),
    Column("mission_id", Id, nullable=False),
    Column("agent", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("job_status", Text),  # This is set if the job itself completed or failed.
    Column("completed", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("failed_case_ids", Text, nullable=False),
    Column("untold", Boolean, nullable=False),
    Index("endings_untold", "id", **partial(UNTOLD)),
)


def ending_id(at: int, rest: str = "") -> str:
    return f"{at:017}{rest}"
