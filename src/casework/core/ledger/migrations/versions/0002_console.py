"""People, the audit log, settings, resources, files, events, schedules and notifications."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_REFUSAL = "'The audit log is append-only.'"


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", _Id, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("subject", _Id, nullable=False),
        sa.Column("mission_id", _Id),
        sa.Column("detail", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "credentials",
        sa.Column("id", _Id, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("person_id", _Id, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("credentials_by_digest", "credentials", ["digest"], unique=True)
    op.create_table(
        "events",
        sa.Column("id", _Id, nullable=False),
        sa.Column("case_id", _Id),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("data", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("step_id", _Id),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "events_by_key", "events", ["idempotency_key", "id"], **_where("idempotency_key IS NOT NULL")
    )
    op.create_index("events_by_name", "events", ["name", "id"])
    op.create_table(
        "file_uses",
        sa.Column("file_id", _Id, nullable=False),
        sa.Column("holder_id", _Id, nullable=False),
        sa.Column("mission_id", _Id, nullable=False),
        sa.PrimaryKeyConstraint("file_id", "holder_id"),
    )
    op.create_index("file_uses_by_holder", "file_uses", ["holder_id"])
    op.create_table(
        "files",
        sa.Column("id", _Id, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("blob", sa.Text, nullable=False),
        sa.Column("person_id", _Id, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("files_by_blob", "files", ["blob"])
    op.create_table(
        "members",
        sa.Column("person_id", _Id, nullable=False),
        sa.Column("mission_id", _Id, nullable=False),
        sa.PrimaryKeyConstraint("person_id", "mission_id"),
    )
    op.create_table(
        "messages",
        sa.Column("id", _Id, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("recipient", sa.Text, nullable=False),
        sa.Column("body", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.BigInteger),
        sa.Column("sent_at", sa.BigInteger),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("messages_due", "messages", ["due_at"], **_where("due_at IS NOT NULL"))
    op.create_table(
        "people",
        sa.Column("id", _Id, nullable=False),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("disabled", sa.Boolean, nullable=False),
        sa.Column("notify", sa.Boolean, nullable=False),
        sa.Column("password_hash", sa.Text),
        sa.Column("identity", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("people_by_email", "people", ["email"], unique=True)
    op.create_index("people_by_identity", "people", ["identity"], unique=True)
    op.create_table(
        "resource_rows",
        sa.Column("mission_id", _Id, nullable=False),
        sa.Column("resource", sa.Text, nullable=False),
        sa.Column("key", _Id, nullable=False),
        sa.Column("data", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("updated_by", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("mission_id", "resource", "key"),
    )
    op.create_table(
        "schedules",
        sa.Column("id", _Id, nullable=False),
        sa.Column("mission_id", _Id, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("cron", sa.Text, nullable=False),
        sa.Column("timezone", sa.Text, nullable=False),
        sa.Column("next_at", sa.BigInteger),
        sa.Column("last_job_id", _Id),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("input", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "settings",
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("mission_id", _Id, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("encrypted", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("agent", "mission_id", "name"),
    )
    op.create_table(
        "waits",
        sa.Column("step_id", _Id, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("form_schema", sa.Text, nullable=False),
        sa.Column("form_name", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("step_id"),
    )
    op.create_index("waits_by_name", "waits", ["name", "step_id"])
    op.add_column("cases", sa.Column("cause", sa.Text))
    op.create_index("cases_failed", "cases", ["id", "cause"], **_where("cause IS NOT NULL"))
    op.create_index("cases_in_lane", "cases", ["job_id", "lane", "id"])
    op.add_column("jobs", sa.Column("draft", sa.Boolean, server_default=sa.false(), nullable=False))
    op.add_column("jobs", sa.Column("revision", sa.Integer, server_default="1", nullable=False))
    op.add_column("jobs", sa.Column("paused", sa.Boolean, server_default=sa.false(), nullable=False))
    op.add_column("jobs", sa.Column("start_at", sa.BigInteger))
    op.create_index("outputs_by_blob", "outputs", ["blob"], **_where("blob IS NOT NULL"))
    op.add_column("questions", sa.Column("due_at", sa.BigInteger))
    op.add_column("questions", sa.Column("document_id", _Id))
    op.add_column("questions", sa.Column("untold_since", sa.BigInteger))
    op.create_index("questions_untold", "questions", ["untold_since"], **_where("untold_since IS NOT NULL"))
    _seal_audit()
    _fill_new_columns()


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def _seal_audit() -> None:
    if op.get_bind().dialect.name == "sqlite":
        body = f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
        for verb in ("update", "delete"):
            op.execute(f"CREATE TRIGGER audit_no_{verb} BEFORE {verb} ON audit {body}")
    else:
        body, verbs = f"BEGIN RAISE EXCEPTION {_REFUSAL}; END", "UPDATE OR DELETE OR TRUNCATE"
        op.execute(f"CREATE FUNCTION audit_refuse() RETURNS trigger AS $$ {body} $$ LANGUAGE plpgsql")
        op.execute(f"CREATE TRIGGER audit_sealed BEFORE {verbs} ON audit EXECUTE FUNCTION audit_refuse()")


def _fill_new_columns() -> None:
    op.execute("UPDATE questions SET due_at = (SELECT wake_at FROM steps WHERE steps.id = questions.step_id)")
    op.execute("UPDATE cases SET cause = 'Not recorded' WHERE status = 'failed' AND batch_id IS NOT NULL")
