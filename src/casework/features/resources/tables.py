"""The table of the rows of resources."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata

resource_rows = Table(
    "resource_rows",
    metadata,
    Column("mission_id", Id, primary_key=True),
    Column("resource", Text, primary_key=True),
    Column("key", Id, primary_key=True),
    Column("data", Text, nullable=False),
    Column("words", Text, nullable=False),  # Searches read this, which has the row's values in lower case.
    Column("revision", Integer, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("updated_by", Text, nullable=False),
)
