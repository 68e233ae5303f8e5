"""Workflows, their versions and drafts, and the version that a job keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "workflows",
        sa.Column("name", _Id, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("file", sa.Text),
        sa.Column("file_digest", sa.Text),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "workflow_versions",
        sa.Column("name", _Id, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("file", sa.Text),
        sa.Column("restores", sa.Integer),
        sa.Column("published_by", sa.Text, nullable=False),
        sa.Column("published_at", sa.BigInteger, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", "number"),
    )
    op.create_table(
        "workflow_drafts",
        sa.Column("name", _Id, nullable=False),
        sa.Column("author", _Id, nullable=False),
        sa.Column("base", sa.Integer),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("saved_at", sa.BigInteger, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", "author"),
    )
    op.add_column("jobs", sa.Column("version", sa.Integer))
    op.add_column("schedules", sa.Column("trigger", sa.Text))
