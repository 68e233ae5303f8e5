"""Remote controllers, and the jobs that they and other programs report."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "controllers",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key_digest", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("api_key", sa.Text),
        sa.Column("public_key", sa.Text),
        sa.Column("agents", sa.Text, nullable=False),
        sa.Column("checked_at", sa.BigInteger),
        sa.Column("trouble", sa.Text),
    )
    op.create_table(
        "reported_jobs",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("their_id", sa.Text, nullable=False),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("status", sa.Text),
        sa.Column("result", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("observed_at", sa.BigInteger),
        sa.Column("total_cost", sa.BigInteger, nullable=False),
        sa.Column("steps_cost", sa.BigInteger, nullable=False),
        sa.Column("charges", sa.Integer, nullable=False),
        sa.Column("sync_at", sa.BigInteger, nullable=False),
        sa.Column("quiet", sa.Integer, nullable=False),
        sa.Column("stops", sa.Integer, nullable=False),
        sa.Column("stopped_at", sa.BigInteger),
    )
    op.create_table(
        "reported_cases",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("their_id", sa.Text, nullable=False),
        sa.Column("digest", sa.Text),
        sa.Column("known", sa.Text, nullable=False),
    )
    op.create_table(
        "errands",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("sent_at", sa.BigInteger),
        sa.Column("notice", sa.Text),
    )
    op.add_column("jobs", sa.Column("follow_at", sa.BigInteger))
    op.add_column("jobs", sa.Column("trouble", sa.Text))
    op.add_column("outputs", sa.Column("reference", sa.Text))
    op.create_index("reported_jobs_by_origin", "reported_jobs", ["origin", "their_id"], unique=True)
    op.create_index("reported_cases_by_their_id", "reported_cases", ["their_id", "id"])
    followed = sa.text("follow_at IS NOT NULL")
    op.create_index("jobs_followed", "jobs", ["follow_at"], sqlite_where=followed, postgresql_where=followed)
