"""The table of the outbox."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata, partial

# The outbox of notifications.
messages = Table(
    "messages",
    metadata,
    Column("id", Id, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("body", Text),  # The body is kept until the message is sent or given up.
    Column("attempts", Integer, nullable=False),
    Column("due_at", BigInteger),
    Column("sent_at", BigInteger),
    Column("error", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("type", Text),
    Index("messages_by_type", "type", "created_at"),
    Index("messages_due", "due_at", **partial("due_at IS NOT NULL")),
)


# Something that the operators of a mission are to be told. A row is deleted when its messages are queued.
notices = Table(
    "notices",
    metadata,
    Column("id", Id, primary_key=True),
    Column("type", Text, nullable=False),
    Column("data", Text, nullable=False),
)


class MessageRow(NamedTuple):
    id: str
    channel: str
    recipient: str
    body: str
    attempts: int
