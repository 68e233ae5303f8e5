"""The tables of the search. The migrations add each database's full-text index of `search_entries.words`."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata

# There is one entry for each case. That of a job's root case stands for the job itself.
entries = Table(
    "search_entries",
    metadata,
    # Entries are numbered in the order in which their cases were first indexed.
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("case_id", Id, nullable=False),
    Column("at", BigInteger, nullable=False),  # The case began at this time, or else its job was made.
    Column("words", Text, nullable=False),  # These are the terms of `terms.py`, with spaces between them.
    Index("search_entries_by_case", "case_id", unique=True),
)

queue = Table(
    "search_queue",
    metadata,
    Column("id", Id, primary_key=True),  # Ids sort by time.
    Column("case_ids", Text, nullable=False),  # These cases are to be indexed. They are separated by spaces.
)

# The one row counts the changes to the entries. What was read before a change is not written after it, so
# two processes cannot index at once, and erased words cannot come back.
turns = Table(
    "search_turns", metadata, Column("id", Id, primary_key=True), Column("turn", BigInteger, nullable=False)
)
