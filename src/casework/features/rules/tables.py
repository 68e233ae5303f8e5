"""The tables of rules and of their decisions."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata

rulesets = Table(
    "rulesets",
    metadata,
    Column("id", Id, primary_key=True),  # The id is the scope of the rules.
    Column("revision", Integer, nullable=False),
    Column("rules", Text, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),  # The id is made of the step's id and a ULID.
    Column("at", BigInteger, nullable=False),
    Column("phase", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("when", Text, nullable=False),
    Column("error", Text),
    # This is a digest of what a person is asked to approve. It is kept until the request lapses.
    Column("covers", Text),
    Column("approved", Boolean),
    Column("answered_by", Text),
    Column("note", Text),
)


class DecisionRow(NamedTuple):
    id: str
    at: int
    phase: str
    decision: str
    scope: str
    rule: str
    version: int
    when: str
    error: str | None
    covers: str | None
