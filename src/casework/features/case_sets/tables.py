"""The table of pinned cases."""

from sqlalchemy import Column, Index, Table, Text

from casework.core.ledger.columns import Id, metadata

pinned_cases = Table(
    "pinned_cases",
    metadata,
    Column("mission_id", Id, primary_key=True),
    Column("name", Id, primary_key=True),  # This is the name of the set.
    Column("case_id", Id, primary_key=True),
    Column("agent", Text, nullable=False),
    Index("pinned_cases_by_case", "case_id"),
)
