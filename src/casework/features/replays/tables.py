"""The tables of replays and of their cases."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata

replays = Table(
    "replays",
    metadata,
    Column("id", Id, primary_key=True),
    Column("title", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("mission_ids", Text, nullable=False),  # The missions of its cases, with spaces between them.
    Column("started_by", Text, nullable=False),
    Column("request_key", Id),  # This is a digest of the person and their idempotency key.
    Column("request_digest", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("ended_at", BigInteger),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("model", Text),
    Column("rerun", Text, nullable=False),
    Column("draft", Text),  # This is the text of a workflow that runs in place of the published one.
    Column("version", Text),  # The agent had this version when the replay began.
    Column("max_cost", BigInteger),
    Column("max_tokens", BigInteger),
    Column("committed_cost", BigInteger, nullable=False),  # These two count what is spent or reserved.
    Column("committed_tokens", BigInteger, nullable=False),
    Column("cost", BigInteger, nullable=False),
    Column("unpriced", BigInteger, nullable=False),
    Column("model_calls", BigInteger, nullable=False),
    Column("holder", Id),  # One process at a time works on a replay, and renews its hold.
    Column("held_until", BigInteger, nullable=False),
    Column("crashes", Integer, nullable=False),
    Index("replays_by_request", "request_key", unique=True),
)

replay_cases = Table(
    "replay_cases",
    metadata,
    Column("replay_id", Id, primary_key=True),
    Column("case_id", Id, primary_key=True),
    Column("outcome", Text),
    Column("tally", Text),  # This is a `Tally`, which is all that the summary of the replay needs.
    Column("details", Text),
    Column("paid_calls", Text),  # Until the case has an outcome, its model calls are kept in case of a crash.
    Index("replay_cases_by_case", "case_id"),
)
