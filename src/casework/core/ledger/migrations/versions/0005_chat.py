"""Threads, their owners and messages, chat agents, and the limit on workers."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "threads",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("turn_id", _Id),
        sa.Column("uploads", sa.Integer, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "thread_messages",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("uploads", sa.Integer, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("turn_id", _Id),
        sa.Column("step_id", _Id),
        sa.Column("dropped", sa.Boolean, nullable=False),
    )
    for table, column in (("chat_agents", "settings"), ("governance", "value")):
        op.create_table(
            table, sa.Column("name", _Id, primary_key=True), sa.Column(column, sa.Text, nullable=False)
        )
    op.add_column("jobs", sa.Column("owner", _Id))
    for name, table, columns, condition in (
        ("jobs_by_owner", "jobs", ["owner", "id"], "owner IS NOT NULL"),
        ("batches_of_workers", "batches", ["id"], "key = 'workers' AND open_count > 0"),
    ):
        op.create_index(
            name, table, columns, sqlite_where=sa.text(condition), postgresql_where=sa.text(condition)
        )
