"""The table of the messages in Slack that still have buttons."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Table, Text

from casework.core.ledger.columns import Id, metadata

slack_messages = Table(
    "slack_messages",
    metadata,
    Column("channel", Id, primary_key=True),
    Column("ts", Id, primary_key=True),  # This is Slack's id for a message within its channel.
    Column("notification_id", Id, nullable=False),
    Column("step_id", Id, nullable=False),
    Column("asked_at", BigInteger, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("terms", Text),  # The message shows the question as it was with these terms.
)


class SlackMessage(NamedTuple):
    channel: str
    ts: str
    notification_id: str
    step_id: str
    asked_at: int
    recipient: str
    terms: str | None
