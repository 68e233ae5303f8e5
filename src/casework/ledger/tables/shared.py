"""What a workspace and its missions keep beside their jobs."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from casework.ledger.tables.base import Id, metadata, partial

settings = Table(
    "settings",
    metadata,
    Column("agent", Text, primary_key=True),  # empty for the workspace's own
    Column("mission_id", Id, primary_key=True),  # empty for all missions
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("encrypted", Boolean, nullable=False),
)

resource_rows = Table(
    "resource_rows",
    metadata,
    Column("mission_id", Id, primary_key=True),
    Column("resource", Text, primary_key=True),
    Column("key", Id, primary_key=True),
    Column("data", Text, nullable=False),
    Column("words", Text, nullable=False),  # its values in lower case, for search
    Column("revision", Integer, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("updated_by", Text, nullable=False),
)

# Uploads. One that nothing uses is deleted after a day.
files = Table(
    "files",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("blob", Text, nullable=False),
    Column("person_id", Id, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Index("files_by_blob", "blob"),
)

file_uses = Table(
    "file_uses",
    metadata,
    Column("file_id", Id, primary_key=True),
    Column("holder_id", Id, primary_key=True),  # a job, a schedule, or a mission for its resources
    Column("mission_id", Id, nullable=False),
    Index("file_uses_by_holder", "holder_id"),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", Id, primary_key=True),
    Column("mission_id", Id, nullable=False),
    Column("agent", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("next_at", BigInteger),
    Column("last_job_id", Id),
    Column("created_by", Text, nullable=False),
    Column("input", Text, nullable=False),
    Column("trigger", Text),  # a digest of the workflow's trigger that it stands for
    Column("trouble", Text),  # If Casework turned the schedule off, this says why.
)

# The outbox of notifications.
messages = Table(
    "messages",
    metadata,
    Column("id", Id, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("body", Text),  # until it is sent or given up
    Column("attempts", Integer, nullable=False),
    Column("due_at", BigInteger),
    Column("sent_at", BigInteger),
    Column("error", Text),
    Column("created_at", BigInteger, nullable=False),
    Index("messages_due", "due_at", **partial("due_at IS NOT NULL")),
)
