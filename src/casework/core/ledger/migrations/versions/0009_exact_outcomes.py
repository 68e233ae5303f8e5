"""Store exact values, the order of calls, jobs' owners, undos, claims, locks, approvals and triggers."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# Format 0008 did not say which steps have `once=True`, so any step of an open case may be one.
_MARK_POSSIBLE_ONCE_STEPS = """
UPDATE steps SET once = '?'
WHERE key LIKE 'step%' AND key NOT LIKE 'step.%' AND attempts > 0
  AND substr(id, 1, 34) IN (SELECT id FROM cases WHERE status NOT IN ('completed', 'cancelled'))
"""

# If a case has come to rest with a cancelled step, then its own code cancelled that step. A shutdown
# also cancels steps, but it leaves their case due at once.
_RECORD_CANCELLED_STEPS = """
INSERT INTO calls (case_id, key, state, cause)
SELECT DISTINCT cases.id, steps.key, 'cancelled', 'timer unknown'
FROM cases JOIN steps ON steps.id > cases.id || '-' AND steps.id < cases.id || '.'
WHERE cases.status IN ('active', 'awaiting') AND cases.holder IS NULL
  AND steps.status = 'cancelled' AND steps.key LIKE 'step%'
  AND (cases.due_at IS NULL OR cases.due_at > steps.ended_at + 10000000)
  AND EXISTS (
    SELECT 1 FROM steps AS later
    WHERE later.id > steps.id AND later.id < cases.id || '.' AND later.status != 'cancelled'
  )
"""

# No runner has this id, so the first one to look takes these jobs over.
_MARK_JOBS_THAT_WERE_RUNNING = """
UPDATE jobs SET owners = '{"0": "format-0008"}'
WHERE id IN (SELECT job_id FROM cases WHERE holder IS NOT NULL)
"""

# `transactions.py` explains these two. `locking` names what a commit needs if its assumption does not hold.
_REQUIRE_FUNCTION = """
CREATE OR REPLACE FUNCTION casework_require(holds boolean, locking text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE EXCEPTION USING ERRCODE = 'CW001', MESSAGE = locking;
    END IF;
    RETURN true;
END $$
"""

# Other errors are raised anew, or the server would log the statements with all the values in them.
_APPLY_FUNCTION = """
CREATE OR REPLACE FUNCTION casework_apply(statements text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statements;
    RETURN NULL;
EXCEPTION
    WHEN SQLSTATE 'CW001' THEN RETURN SQLERRM;
    WHEN deadlock_detected THEN RETURN 'LEDGER';
    WHEN OTHERS THEN RAISE EXCEPTION USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM;
END $$
"""

# Triggers fill the full-text index, so a backup needs only the passages and fits either database.
_NEW_WORDS, _OLD_WORDS = (
    f"{row}.prefix || replace({row}.terms, ' ', ' ' || {row}.prefix)" for row in ("new", "old")
)
_PASSAGE_INDEX = {
    "sqlite": (
        "CREATE VIRTUAL TABLE passage_index USING fts5(words, content='', tokenize='ascii')",
        "CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN "
        f"INSERT INTO passage_index (rowid, words) VALUES (new.id, {_NEW_WORDS}); END",
        "CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN INSERT INTO passage_index "
        f"(passage_index, rowid, words) VALUES ('delete', old.id, {_OLD_WORDS}); END",
    ),
    "postgresql": (
        "CREATE TABLE passage_index (id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE, words "
        "tsvector NOT NULL)",
        "CREATE INDEX passage_index_words ON passage_index USING gin (words) WITH "
        "(gin_pending_list_limit = 512)",
        "CREATE INDEX passage_index_sample ON passage_index USING gin (words) WITH (fastupdate = off) "
        "WHERE mod(id, 32) = 0",
        "CREATE FUNCTION casework_index_passage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"INSERT INTO passage_index VALUES (new.id, array_to_tsvector(string_to_array({_NEW_WORDS}, ' '))); "
        "RETURN NULL; END $$",
        "CREATE TRIGGER passage_added AFTER INSERT ON passages FOR EACH ROW EXECUTE FUNCTION "
        "casework_index_passage()",
    ),
}

_ADD_ENTRY = "INSERT INTO search_index (rowid, words) VALUES (new.number, new.words);"
_DROP_ENTRY = (
    "INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.number, old.words);"
)
_SEARCH_INDEX = {
    "sqlite": (
        "CREATE VIRTUAL TABLE search_index USING fts5"
        "(words, content='', tokenize='ascii', detail=none, columnsize=0)",
        f"CREATE TRIGGER entry_added AFTER INSERT ON search_entries BEGIN {_ADD_ENTRY} END",
        f"CREATE TRIGGER entry_deleted AFTER DELETE ON search_entries BEGIN {_DROP_ENTRY} END",
        f"CREATE TRIGGER entry_changed AFTER UPDATE ON search_entries BEGIN {_DROP_ENTRY} {_ADD_ENTRY} END",
    ),
    "postgresql": (
        "CREATE INDEX search_index ON search_entries USING gin "
        "(array_to_tsvector(string_to_array(words, ' '))) WITH (gin_pending_list_limit = 512)",
    ),
}


def upgrade() -> None:
    for table, name, kind in (
        ("steps", "exact", sa.Text),
        ("steps", "once", sa.Text),
        ("steps", "run_time", sa.BigInteger),
        ("cases", "exact_input", sa.Text),
        ("cases", "exact_result", sa.Text),
        ("steps", "undo", sa.Text),
        ("steps", "answered_by", sa.Text),
        ("steps", "correction", sa.Text),
        ("cases", "undo", sa.Text),
        ("cases", "undo_plan", sa.Text),
        ("cases", "erased", sa.Text),
        ("messages", "type", sa.Text),
        ("questions", "terms", sa.Text),
        ("questions", "initial", sa.Text),
        ("questions", "changed", sa.Text),
        ("questions", "remind_every", sa.BigInteger),
        ("questions", "remind_at", sa.BigInteger),
        ("questions", "escalate_at", sa.BigInteger),
        ("jobs", "owners", sa.Text),
        ("job_inputs", "timing", sa.Text),
        ("schedules", "trouble", sa.Text),
        ("credentials", "owner_proof", sa.Text),
        ("workflow_drafts", "began_at", sa.BigInteger),
    ):
        op.add_column(table, sa.Column(name, kind))
    op.add_column("batches", sa.Column("round", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("fence", sa.Text, nullable=False, server_default=""))
    _partial_index("jobs_owned", "jobs", ["id"], "owners IS NOT NULL")
    op.drop_table("runners")
    _partial_index("steps_sealed", "steps", ["id"], "exact LIKE 'gAAAA%'")
    _partial_index("jobs_paused", "jobs", ["mission_id"], "paused")
    op.create_table(
        "calls",
        sa.Column("case_id", _Id, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("position", sa.Integer),
        sa.Column("due_at", sa.BigInteger),
        sa.Column("cause", sa.Text),
    )
    op.create_table(
        "warnings",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("case_id", _Id, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "sent_forms",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("location", sa.Text),
    )
    _add_tables_for_acting_safely()
    _add_tables_for_arriving_work()
    _add_tables_for_quality()
    _add_tables_for_knowledge()
    _add_tables_for_search()
    _add_tables_for_alerts()
    op.execute(_MARK_POSSIBLE_ONCE_STEPS)
    op.execute(_RECORD_CANCELLED_STEPS)
    op.execute(_MARK_JOBS_THAT_WERE_RUNNING)
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_REQUIRE_FUNCTION)
        op.execute(_APPLY_FUNCTION)


def _add_tables_for_acting_safely() -> None:
    op.add_column("jobs", sa.Column("watched_by", sa.Text, nullable=False, server_default=""))
    op.add_column("questions", sa.Column("reminders", sa.Integer, nullable=False, server_default="0"))
    for name, column in (("questions_to_remind", "remind_at"), ("questions_to_escalate", "escalate_at")):
        _partial_index(name, "questions", [column], f"{column} IS NOT NULL AND closed_at IS NULL")
    op.execute(
        "UPDATE steps SET answered_by = (SELECT answered_by FROM questions WHERE step_id = steps.id) "
        "WHERE id IN (SELECT step_id FROM questions WHERE kind = 'question' AND answered_by IS NOT NULL)"
    )
    op.create_table(
        "claims",
        sa.Column("step_id", _Id, primary_key=True),
        sa.Column("mission_id", _Id, nullable=False),
        sa.Column("key", _Id, nullable=False),
        sa.Column("winner_id", _Id, nullable=False),
        sa.Column("is_held", sa.Boolean, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
    )
    _partial_index("claims_held", "claims", ["mission_id", "key"], "is_held", unique=True)
    op.create_table(
        "locks",
        sa.Column("step_id", _Id, primary_key=True),
        sa.Column("mission_id", _Id, nullable=False),
        sa.Column("key", _Id, nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False),
    )
    op.create_index("locks_in_line", "locks", ["mission_id", "key", "position"], unique=True)
    op.create_table(
        "throttles",
        sa.Column("name", _Id, primary_key=True),
        sa.Column("free_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "throttle_slots",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("name", _Id, nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "people_groups",
        sa.Column("name", _Id, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
    )
    op.create_table(
        "group_members",
        sa.Column("name", _Id, primary_key=True),
        sa.Column("email", _Id, primary_key=True),
    )


def _add_tables_for_arriving_work() -> None:
    op.add_column("questions", sa.Column("outside", sa.Text))
    op.add_column("questions", sa.Column("link_digest", _Id))
    op.add_column("questions", sa.Column("link_token", sa.Text))
    op.add_column("questions", sa.Column("link_expires_at", sa.BigInteger))
    op.add_column("questions", sa.Column("link_mailed", sa.Integer))
    _partial_index("questions_by_link", "questions", ["link_digest"], "link_digest IS NOT NULL")
    op.create_table(
        "triggers",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("paused", sa.Boolean, nullable=False),
        sa.Column("position", sa.Text),
        sa.Column("checked_at", sa.BigInteger),
        sa.Column("problem", sa.Text),
        sa.Column("problem_at", sa.BigInteger),
        sa.Column("refusals", sa.Text, nullable=False),
        sa.Column("job_id", _Id),
        sa.Column("job_key", sa.Text),
    )
    op.create_table(
        "arrivals",
        sa.Column("trigger", _Id, primary_key=True),
        sa.Column("digest", _Id, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("target_id", _Id, nullable=False),
        sa.Column("event_id", _Id),
    )
    op.create_index("arrivals_in_order", "arrivals", ["trigger", "at"])
    op.create_table(
        "slack_messages",
        sa.Column("channel", _Id, primary_key=True),
        sa.Column("ts", _Id, primary_key=True),
        sa.Column("notification_id", _Id, nullable=False),
        sa.Column("step_id", _Id, nullable=False),
        sa.Column("asked_at", sa.BigInteger, nullable=False),
        sa.Column("recipient", sa.Text, nullable=False),
        sa.Column("terms", sa.Text),
    )


def _add_tables_for_quality() -> None:
    op.add_column("steps", sa.Column("settings_digest", sa.Text))
    op.add_column("questions", sa.Column("version", sa.Text))
    op.create_table(
        "notices",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("data", sa.Text, nullable=False),
    )
    op.create_table(
        "autonomy_policies",
        *(sa.Column(name, _Id, primary_key=True) for name in ("mission_id", "agent", "question")),
        sa.Column("max_error", sa.Double, nullable=False),
        sa.Column("sample", sa.Double, nullable=False),
        sa.Column("condition", sa.Text),
    )
    op.create_table(
        "autonomy_evidence",
        *(sa.Column(name, _Id, primary_key=True) for name in ("mission_id", "agent", "question", "version")),
        sa.Column("answered", sa.Integer, nullable=False),
        sa.Column("corrected", sa.Integer, nullable=False),
        sa.Column("alarm", sa.Double, nullable=False),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "pinned_cases",
        *(sa.Column(name, _Id, primary_key=True) for name in ("mission_id", "name", "case_id")),
        sa.Column("agent", sa.Text, nullable=False),
    )
    op.create_index("pinned_cases_by_case", "pinned_cases", ["case_id"])
    counters = ("committed_cost", "committed_tokens", "cost", "unpriced", "model_calls")
    op.create_table(
        "replays",
        sa.Column("id", _Id, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("title", "agent", "mission_ids", "started_by", "status", "rerun")
        ),
        *(sa.Column(name, sa.Text) for name in ("request_digest", "error", "model", "draft", "version")),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("created_at", "held_until", *counters)),
        *(sa.Column(name, sa.BigInteger) for name in ("ended_at", "max_cost", "max_tokens")),
        sa.Column("request_key", _Id),
        sa.Column("holder", _Id),
        sa.Column("crashes", sa.Integer, nullable=False),
    )
    op.create_index("replays_by_request", "replays", ["request_key"], unique=True)
    op.create_table(
        "replay_cases",
        sa.Column("replay_id", _Id, primary_key=True),
        sa.Column("case_id", _Id, primary_key=True),
        *(sa.Column(name, sa.Text) for name in ("outcome", "tally", "details", "paid_calls")),
    )
    op.create_index("replay_cases_by_case", "replay_cases", ["case_id"])


def _add_tables_for_knowledge() -> None:
    op.create_table(
        "knowledge_documents",
        sa.Column("id", _Id, primary_key=True),
        *(sa.Column(name, _Id, nullable=False) for name in ("mission_id", "name", "file_id")),
        *(sa.Column(name, _Id) for name in ("edition", "next_edition", "holder")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("updated_by", "status")),
        *(sa.Column(name, sa.Text) for name in ("problem", "edition_of", "embedding_model")),
        *(
            sa.Column(name, sa.Integer, nullable=False)
            for name in ("version", "passages", "embedded", "crashes")
        ),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("updated_at", "terms", "held_until")),
        sa.Column("is_page", sa.Boolean, nullable=False),
    )
    op.create_index("knowledge_by_name", "knowledge_documents", ["mission_id", "name"], unique=True)
    op.create_index("knowledge_by_edition", "knowledge_documents", ["edition"])
    op.create_table(
        "passages",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *(sa.Column(name, _Id, nullable=False) for name in ("edition", "digest")),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("page", sa.Integer),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("prefix", "heading", "terms", "text")),
    )
    op.create_index("passages_in_order", "passages", ["edition", "number"], unique=True)
    op.create_index("passages_by_digest", "passages", ["digest"])
    op.create_table(
        "passage_vectors",
        sa.Column("edition", _Id, primary_key=True),
        sa.Column("first", sa.Integer, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table("discarded_editions", sa.Column("edition", _Id, primary_key=True))
    for statement in _PASSAGE_INDEX[op.get_bind().dialect.name]:
        op.execute(statement)


def _add_tables_for_search() -> None:
    op.create_table(
        "search_entries",
        sa.Column(
            "number",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("case_id", _Id, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
    )
    op.create_index("search_entries_by_case", "search_entries", ["case_id"], unique=True)
    op.create_table(
        "search_queue", sa.Column("id", _Id, primary_key=True), sa.Column("case_ids", sa.Text, nullable=False)
    )
    op.create_table(
        "search_turns",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("turn", sa.BigInteger, nullable=False),
    )
    op.execute("INSERT INTO search_queue SELECT id, id FROM cases")
    for statement in _SEARCH_INDEX[op.get_bind().dialect.name]:
        op.execute(statement)


def _add_tables_for_alerts() -> None:
    _partial_index("jobs_pending", "jobs", ["created_at"], "status = 'pending'")
    op.create_index("messages_by_type", "messages", ["type", "created_at"])
    op.create_table(
        "endings",
        *(
            sa.Column(name, _Id, primary_key=name == "id", nullable=False)
            for name in ("id", "job_id", "mission_id")
        ),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("job_status", sa.Text),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("completed", "failed")),
        sa.Column("failed_case_ids", sa.Text, nullable=False),
        sa.Column("untold", sa.Boolean, nullable=False),
    )
    _partial_index("endings_untold", "endings", ["id"], "untold")
    op.create_table(
        "alerts",
        sa.Column("id", _Id, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("kind", "cause", "title", "text", "path", "job_ids")
        ),
        sa.Column("mission_id", _Id),
        sa.Column("agent", sa.Text),
        sa.Column("count", sa.Integer, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("opened_at", "changed_at")),
        *(sa.Column(name, sa.BigInteger) for name in ("succeeded_at", "resolved_at")),
        sa.Column("dismissed_by", sa.Text),
    )
    _partial_index("alerts_open", "alerts", ["id"], "resolved_at IS NULL")
    op.create_table(
        "alert_subscriptions",
        sa.Column("subscriber", _Id, primary_key=True),
        sa.Column("kinds", sa.Text, nullable=False),
    )


def _partial_index(name: str, table: str, columns: list[str], condition: str, unique: bool = False) -> None:
    where = sa.text(condition)
    op.create_index(name, table, columns, unique=unique, sqlite_where=where, postgresql_where=where)
