"""The open questions in the order of their due times."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    is_open = sa.text("closed_at IS NULL")
    op.create_index(
        "questions_due", "questions", ["due_at", "step_id"], sqlite_where=is_open, postgresql_where=is_open
    )
