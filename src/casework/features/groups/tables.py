"""The tables of groups and their members."""

from sqlalchemy import Column, Integer, Table

from casework.core.ledger.columns import Id, metadata

groups = Table(
    "people_groups",
    metadata,
    Column("name", Id, primary_key=True),
    Column("revision", Integer, nullable=False),
)

group_members = Table(
    "group_members",
    metadata,
    Column("name", Id, primary_key=True),
    Column("email", Id, primary_key=True),
)
