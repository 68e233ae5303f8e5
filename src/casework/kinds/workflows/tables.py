"""The tables of workflows, their versions and their drafts."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata

workflows = Table(
    "workflows",
    metadata,
    Column("name", Id, primary_key=True),
    # This is the version in force, and it is null once the workflow is withdrawn.
    Column("version", Integer),
    Column("file", Text),  # This is the project's file for the workflow, while there is one.
    Column("file_digest", Text),  # This is a digest of that file, as it was last published.
)

# Never deleted, since a job keeps its version.
workflow_versions = Table(
    "workflow_versions",
    metadata,
    Column("name", Id, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("file", Text),  # This is null if a person published the version.
    Column("restores", Integer),
    Column("published_by", Text, nullable=False),
    Column("published_at", BigInteger, nullable=False),
    Column("source", Text, nullable=False),
)

workflow_drafts = Table(
    "workflow_drafts",
    metadata,
    Column("name", Id, primary_key=True),
    Column("author", Id, primary_key=True),
    Column("base", Integer),  # The draft is an edit of this version.
    Column("revision", Integer, nullable=False),
    Column("saved_at", BigInteger, nullable=False),
    Column("source", Text, nullable=False),
    Column("began_at", BigInteger),  # This tells a new draft from a discarded one of the same name.
)
