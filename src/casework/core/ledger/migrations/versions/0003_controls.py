"""Charges, budgets, rules and what models said."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_TOKENS = "input_tokens, cached_tokens, reasoning_tokens, output_tokens"


def upgrade() -> None:
    op.create_table(
        "budgets",
        sa.Column("id", _Id, nullable=False),
        sa.Column("mission_id", _Id),
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("period", sa.Text, nullable=False),
        sa.Column("limit", sa.BigInteger, nullable=False),
        sa.Column("since", sa.BigInteger, nullable=False),
        sa.Column("spent", sa.BigInteger, nullable=False),
        sa.Column("untold", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "charges",
        sa.Column("id", _Id, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("cost", sa.BigInteger),
        sa.Column("units", sa.Double()),
        sa.Column("estimated", sa.Boolean, nullable=False),
        sa.Column("corrected", sa.Boolean, nullable=False),
        sa.Column("cache_write_tokens", sa.BigInteger, nullable=False),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("cached_tokens", sa.BigInteger, nullable=False),
        sa.Column("reasoning_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("charges_by_model", "charges", ["model", "id"])
    op.create_table(
        "decisions",
        sa.Column("id", _Id, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("phase", sa.Text, nullable=False),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("when", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("covers", sa.Text),
        sa.Column("approved", sa.Boolean),
        sa.Column("answered_by", sa.Text),
        sa.Column("note", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "exchanges",
        sa.Column("step_id", _Id, nullable=False),
        sa.Column("first_step_id", _Id, nullable=False),
        sa.Column("messages", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("step_id"),
    )
    op.create_table(
        "holds",
        sa.Column("step_id", _Id, nullable=False),
        sa.Column("budget_id", _Id, nullable=False),
        sa.Column("amount", sa.BigInteger, nullable=False),
        sa.Column("asked", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("step_id"),
    )
    op.create_index("holds_by_budget", "holds", ["budget_id", "asked", "step_id"])
    op.create_table(
        "reservations",
        sa.Column("id", _Id, nullable=False),
        sa.Column("scopes", sa.Text, nullable=False),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "rulesets",
        sa.Column("id", _Id, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("rules", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "spending",
        sa.Column("day", sa.BigInteger, nullable=False),
        sa.Column("mission_id", _Id, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("via", sa.Text, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("cost", sa.BigInteger, nullable=False),
        sa.Column("unpriced", sa.BigInteger, nullable=False),
        sa.Column("charges", sa.BigInteger, nullable=False),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("cached_tokens", sa.BigInteger, nullable=False),
        sa.Column("reasoning_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("day", "mission_id", "agent", "via", "provider", "model"),
    )
    op.add_column("cases", sa.Column("unpriced", sa.BigInteger, server_default="0", nullable=False))
    op.add_column("jobs", sa.Column("unpriced", sa.BigInteger, server_default="0", nullable=False))
    op.add_column("missions", sa.Column("unpriced", sa.BigInteger, server_default="0", nullable=False))
    op.add_column("missions", sa.Column("policy", sa.Integer, server_default="0", nullable=False))
    op.add_column("steps", sa.Column("unpriced", sa.BigInteger, server_default="0", nullable=False))
    op.add_column("steps", sa.Column("arguments", sa.Text))
    op.add_column("steps", sa.Column("estimate", sa.BigInteger))
    _charge_earlier_steps()


def _charge_earlier_steps() -> None:
    op.execute(
        "INSERT INTO charges (id, at, provider, model, cost, estimated, corrected, "
        f"cache_write_tokens, {_TOKENS}) "
        "SELECT id || '-00000-001', COALESCE(ended_at, started_at), '', '', cost, FALSE, FALSE, "
        "0, 0, 0, 0, 0 FROM steps WHERE cost > 0 AND activity = 'operation'"
    )
    op.execute(
        "INSERT INTO spending (day, mission_id, agent, via, provider, model, cost, unpriced, charges, "
        f"{_TOKENS}) "
        "SELECT at / 86400000000 * 86400000000, mission_id, agent, '', '', '', SUM(charges.cost), 0, "
        "COUNT(*), 0, 0, 0, 0 FROM charges JOIN jobs ON jobs.id = SUBSTR(charges.id, 1, 26) GROUP BY 1, 2, 3"
    )
