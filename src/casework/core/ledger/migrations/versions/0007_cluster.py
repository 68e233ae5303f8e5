"""Runners, and what they must have in common."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "runners",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("agents", sa.Text, nullable=False),
        sa.Column("joined_at", sa.BigInteger, nullable=False),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "proofs", sa.Column("name", _Id, primary_key=True), sa.Column("value", sa.Text, nullable=False)
    )
