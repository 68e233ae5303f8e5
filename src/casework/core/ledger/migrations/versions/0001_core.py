"""Missions, jobs, cases, steps and what belongs to them."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "missions",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("metadata", sa.Text, nullable=False),
        sa.Column("agents", sa.Text),
        sa.Column("is_default", sa.Boolean, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "jobs",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("mission_id", _Id, sa.ForeignKey("missions.id", name="jobs_mission"), nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("started_by", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("request_digest", sa.Text),
        sa.Column("parent_step_id", _Id),
        sa.Column("top_job_id", _Id, nullable=False),
        sa.Column("depth", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("case_count", sa.Integer, nullable=False),
        sa.Column("batch_count", sa.Integer, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("ended_at", sa.BigInteger),
    )
    _partial_index("jobs_by_key", "jobs", ["idempotency_key"], "idempotency_key IS NOT NULL", unique=True)
    op.create_index("jobs_by_mission", "jobs", ["mission_id", "id"])
    _partial_index("jobs_by_parent", "jobs", ["parent_step_id"], "parent_step_id IS NOT NULL")
    op.create_table(
        "job_inputs",
        sa.Column("job_id", _Id, primary_key=True),
        sa.Column("input", sa.Text, nullable=False),
    )
    op.create_table(
        "batches",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("concurrency", sa.Integer, nullable=False),
        sa.Column("fail_fast", sa.Boolean, nullable=False),
        sa.Column("sealed", sa.Boolean, nullable=False),
        sa.Column("halted", sa.Boolean, nullable=False),
        sa.Column("open_count", sa.Integer, nullable=False),
    )
    op.create_table(
        "cases",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("job_id", _Id, nullable=False),
        sa.Column("batch_id", _Id),
        sa.Column("lane", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("due_at", sa.BigInteger),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("watched", sa.Boolean, nullable=False),
        sa.Column("step_count", sa.Integer, nullable=False),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("ended_at", sa.BigInteger),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("function", sa.Text, nullable=False),
        sa.Column("key", sa.Text),
        sa.Column("digest", sa.Text),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("metadata", sa.Text, nullable=False),
        sa.Column("input", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("error", sa.Text),
    )
    _partial_index("cases_due", "cases", ["due_at", "job_id"], "due_at IS NOT NULL")
    _partial_index("cases_due_in_batch", "cases", ["batch_id", "due_at", "id"], "due_at IS NOT NULL")
    _partial_index("cases_held", "cases", ["job_id"], "holder IS NOT NULL")
    op.create_table(
        "steps",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("round", sa.Integer, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("activity", sa.Text, nullable=False),
        sa.Column("effect", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("ended_at", sa.BigInteger),
        sa.Column("wake_at", sa.BigInteger),
        sa.Column("result", sa.Text),
        sa.Column("error", sa.Text),
    )
    op.create_table(
        "logs",
        sa.Column("step_id", _Id, primary_key=True),
        sa.Column("attempt", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "outputs",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("filename", sa.Text),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("blob", sa.Text),
        sa.Column("content", sa.LargeBinary),
    )
    op.create_table(
        "questions",
        sa.Column("step_id", _Id, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("form_schema", sa.Text, nullable=False),
        sa.Column("form_name", sa.Text, nullable=False),
        sa.Column("show", sa.Text),
        sa.Column("notice", sa.Text),
        sa.Column("assignee", sa.Text),
        sa.Column("asked_at", sa.BigInteger, nullable=False),
        sa.Column("closed_at", sa.BigInteger),
        sa.Column("answer", sa.Text),
        sa.Column("answered_by", sa.Text),
    )
    _partial_index("questions_open", "questions", ["step_id"], "closed_at IS NULL")


def _partial_index(name: str, table: str, columns: list[str], where: str, *, unique: bool = False) -> None:
    condition = sa.text(where)
    op.create_index(name, table, columns, unique=unique, sqlite_where=condition, postgresql_where=condition)
