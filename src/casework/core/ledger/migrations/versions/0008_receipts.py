"""Receipts of commits, and the open questions in the order of their due times."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "receipts", sa.Column("writer", _Id, primary_key=True), sa.Column("at", sa.BigInteger, nullable=False)
    )
    is_open = sa.text("closed_at IS NULL")
    op.create_index(
        "questions_due", "questions", ["due_at", "step_id"], sqlite_where=is_open, postgresql_where=is_open
    )
