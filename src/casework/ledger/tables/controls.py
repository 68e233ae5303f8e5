"""Costs, budgets, rules and what models said."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from casework.ledger.tables.base import ADDED_TO, Id, metadata

_TOKENS = ("input_tokens", "cached_tokens", "reasoning_tokens", "output_tokens")

# One for each attempt of a model call, and for each provider that an attempt names in `add_cost`.
charges = Table(
    "charges",
    metadata,
    Column("id", Id, primary_key=True),  # its step's, its attempt and a number
    Column("at", BigInteger, nullable=False),
    Column("provider", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("cost", BigInteger),  # null if it is unknown
    Column("units", Double),
    Column("estimated", Boolean, nullable=False),  # the provider did not count its tokens
    Column("corrected", Boolean, nullable=False),
    Column("cache_write_tokens", BigInteger, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in _TOKENS),
    Index("charges_by_model", "model", "id"),
)

# The charges, added up. These rows outlive their jobs.
spending = Table(
    "spending",
    metadata,
    Column("day", BigInteger, primary_key=True),
    Column("mission_id", Id, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("via", Text, primary_key=True),  # the agents that delegated the work, with spaces between
    Column("provider", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    *(
        Column(name, BigInteger, nullable=False, info=ADDED_TO)
        for name in ("cost", "unpriced", "charges", *_TOKENS)
    ),
)

budgets = Table(
    "budgets",
    metadata,
    Column("id", Id, primary_key=True),  # its scope
    Column("mission_id", Id),  # null for the workspace's and an agent's
    Column("unit", Text, nullable=False),
    Column("period", Text, nullable=False),
    Column("limit", BigInteger, nullable=False),
    Column("since", BigInteger, nullable=False),  # the start of the period that `spent` is of
    Column("spent", BigInteger, nullable=False),
    Column("untold", Boolean, nullable=False),  # it is nearly spent, and nobody has been notified
)

# The bounds of the attempts that are running.
reservations = Table(
    "reservations",
    metadata,
    Column("id", Id, primary_key=True),  # its step's, and its attempt
    Column("scopes", Text, nullable=False),  # with spaces between
    Column("cost", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("expires_at", BigInteger),  # after a stop, should its runner never say what it spent
)

# The steps that a budget holds back.
holds = Table(
    "holds",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("budget_id", Id, nullable=False),
    Column("amount", BigInteger, nullable=False),
    Column("asked", Boolean, nullable=False),  # it is in the inbox, not just behind other steps
    Index("holds_by_budget", "budget_id", "asked", "step_id"),
)

rulesets = Table(
    "rulesets",
    metadata,
    Column("id", Id, primary_key=True),  # its scope
    Column("revision", Integer, nullable=False),
    Column("rules", Text, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Id, primary_key=True),  # its step's, and a ULID
    Column("at", BigInteger, nullable=False),
    Column("phase", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("when", Text, nullable=False),
    Column("error", Text),
    Column("covers", Text),  # a digest of what a person is asked to approve, until that lapses
    Column("approved", Boolean),
    Column("answered_by", Text),
    Column("note", Text),
)

# The messages that each model call added to its conversation.
exchanges = Table(
    "exchanges",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("first_step_id", Id, nullable=False),
    Column("messages", Text, nullable=False),
)
