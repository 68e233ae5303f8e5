"""The tables of the policies, and of what people's answers have shown under each."""

from sqlalchemy import BigInteger, Column, Double, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata

policies = Table(
    "autonomy_policies",
    metadata,
    Column("mission_id", Id, primary_key=True),
    Column("agent", Id, primary_key=True),
    Column("question", Id, primary_key=True),  # This is the question's title.
    Column("max_error", Double, nullable=False),
    Column("sample", Double, nullable=False),
    Column("condition", Text),
)

evidence = Table(
    "autonomy_evidence",
    metadata,
    Column("mission_id", Id, primary_key=True),
    Column("agent", Id, primary_key=True),
    Column("question", Id, primary_key=True),
    Column("version", Id, primary_key=True),
    Column("answered", Integer, nullable=False),
    Column("corrected", Integer, nullable=False),
    Column("alarm", Double, nullable=False),
    Column("seen_at", BigInteger, nullable=False),  # The version first asked the question at this time.
)
