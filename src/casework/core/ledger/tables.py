"""Define the core's tables. Times are microseconds in UTC, money is nanodollars, and values are JSON text."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)

from casework.core.ledger.columns import ADDED_TO, Id, metadata, partial

IS_PAUSED = "paused"
IS_PENDING = "status = 'pending'"
IS_SEALED = "exact LIKE 'gAAAA%'"
"""This condition finds the steps whose result holds a secret. Every Fernet token begins that way."""

missions = Table(
    "missions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("metadata", Text, nullable=False),
    Column("agents", Text),
    Column("is_default", Boolean, nullable=False),
    Column("counts", Text, nullable=False),  # {status: jobs}
    Column("cost", BigInteger, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    # This counts the charges whose cost is unknown.
    Column("unpriced", BigInteger, nullable=False, server_default="0"),
    # This counts the changes to the mission and to its rules.
    Column("policy", Integer, nullable=False, server_default="0"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("mission_id", Id, ForeignKey("missions.id", name="jobs_mission"), nullable=False),
    Column("agent", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("started_by", Text, nullable=False),
    Column("idempotency_key", Text),
    Column("request_digest", Text),
    Column("parent_step_id", Id),
    Column("top_job_id", Id, nullable=False),  # This is the first job in a chain of delegations.
    Column("depth", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("counts", Text, nullable=False),  # {lane: {status: cases}}
    Column("cost", BigInteger, nullable=False),
    Column("round", Integer, nullable=False),  # This counts how often the job's cases were retried.
    Column("case_count", Integer, nullable=False),
    Column("batch_count", Integer, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("started_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("draft", Boolean, nullable=False, server_default=false()),
    # This counts the changes to the job's input.
    Column("revision", Integer, nullable=False, server_default="1"),
    Column("paused", Boolean, nullable=False, server_default=false()),
    Column("start_at", BigInteger),
    Column("unpriced", BigInteger, nullable=False, server_default="0"),
    Column("version", Integer),  # A workflow's job keeps the version with which its first pass ran.
    Column("owner", Id),  # A chat thread is seen only by this person.
    Column("trouble", Text),  # This says what is wrong with the job's controller.
    Column("owners", Text),  # {slice: runner}. This is null while no runner is at work on the job.
    # Each commit that changes the job, its batches or its cases sets this to a new random text.
    Column("fence", Text, nullable=False, server_default=""),
    # These features have rows to look after when a case of the job ends. They are separated by spaces.
    Column("watched_by", Text, nullable=False, server_default=""),
    Index("jobs_pending", "created_at", **partial(IS_PENDING)),
    Index("jobs_owned", "id", **partial("owners IS NOT NULL")),
    Index("jobs_paused", "mission_id", **partial(IS_PAUSED)),
    Index("jobs_by_owner", "owner", "id", **partial("owner IS NOT NULL")),
    Index("jobs_by_mission", "mission_id", "id"),
    Index("jobs_by_key", "idempotency_key", unique=True, **partial("idempotency_key IS NOT NULL")),
    Index("jobs_by_parent", "parent_step_id", **partial("parent_step_id IS NOT NULL")),
)

# Apart from `jobs` because SQLite copies a whole row at each update, and a job's row changes constantly.
job_inputs = Table(
    "job_inputs",
    metadata,
    Column("job_id", Id, primary_key=True),
    Column("input", Text, nullable=False),
    Column("timing", Text),  # A draft keeps here when it is meant to start.
)

# The cases of one `job.map`, all that `job.start` made, or as number 0 those of actions.
# They share a limit on concurrency.
batches = Table(
    "batches",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", Text, nullable=False),
    Column("concurrency", Integer, nullable=False),
    Column("fail_fast", Boolean, nullable=False),
    Column("sealed", Boolean, nullable=False),  # A batch is sealed once its items have been read to the end.
    Column("halted", Boolean, nullable=False),  # A batch is halted when a case fails under `fail_fast`.
    Column("open_count", Integer, nullable=False),
    Column("round", Integer, nullable=False, server_default="0"),  # Its items were last read in this round.
)

cases = Table(
    "cases",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", Id, nullable=False),
    Column("batch_id", Id),  # This is null for the job's root case.
    Column("lane", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("holder", Text),  # This names the slice and the runner that have a pass of the case.
    Column("due_at", BigInteger),  # The case needs its next pass at this time, which is 0 for a new case.
    # This counts the passes that were lost since the case last made progress.
    Column("crashes", Integer, nullable=False),
    # A case is watched while the job's function waits for it alone.
    Column("watched", Boolean, nullable=False),
    Column("step_count", Integer, nullable=False),
    Column("cost", BigInteger, nullable=False),
    Column("started_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("title", Text, nullable=False),
    Column("function", Text, nullable=False),
    Column("key", Text),  # `job.start` finds the case again by its key, digest and round.
    Column("digest", Text),
    Column("round", Integer, nullable=False),
    Column("metadata", Text, nullable=False),
    Column("input", Text, nullable=False),
    Column("result", Text),
    Column("error", Text),
    Column("cause", Text),  # Failed cases with the same cause are shown as a group.
    Column("unpriced", BigInteger, nullable=False, server_default="0"),
    Column("exact_input", Text),  # These two are like `steps.exact`.
    Column("exact_result", Text),
    Column("undo", Text),  # This is a value of `CaseUndo`, once the case has begun a step that has an undo.
    Column("undo_plan", Text),  # While the case is undone, this says what follows.
    # This is set once the case's data is erased. While its batch can still get items, it is a digest of the
    # item, so that the same item does not become a case again.
    Column("erased", Text),
    Index("cases_in_lane", "job_id", "lane", "id"),
    Index("cases_failed", "id", "cause", **partial("cause IS NOT NULL")),
    Index("cases_held", "job_id", **partial("holder IS NOT NULL")),
    Index("cases_due_in_batch", "batch_id", "due_at", "id", **partial("due_at IS NOT NULL")),
    Index("cases_due", "due_at", "job_id", **partial("due_at IS NOT NULL")),
)

steps = Table(
    "steps",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", Text, nullable=False),
    Column("digest", Text, nullable=False),  # This is a digest of the step's plain arguments.
    Column("round", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("activity", Text, nullable=False),
    Column("effect", Text),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    # This counts the attempts that used up one of the `retries`.
    Column("failures", Integer, nullable=False),
    Column("cost", BigInteger, nullable=False, info=ADDED_TO),
    Column("started_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("wake_at", BigInteger),
    Column("result", Text),  # An open or cancelled step has a result while a rule holds that result back.
    Column("error", Text),
    Column("unpriced", BigInteger, nullable=False, server_default="0", info=ADDED_TO),
    Column("arguments", Text),  # This is null for a step that does not pass the gate.
    Column("estimate", BigInteger),
    Column("exact", Text),  # The result with its Python types, if the JSON alone would come back changed.
    Column("once", Text),  # For a step with `once=True`, this is the name of its function.
    Column("run_time", BigInteger),  # The time that its attempts took, without the waits between them.
    Column("undo", Text),  # This is a value of `StepUndo`.
    Column("answered_by", Text),
    # For a model call, this is a digest of its model, instructions, tools, answer's form and options.
    Column("settings_digest", Text),
    Column("correction", Text),  # This has who corrected the result, and what it was before.
    Index("steps_sealed", "id", **partial(IS_SEALED)),
)

# A call or an asyncio timer has a row here only if it overlapped with another one, or was cancelled.
calls = Table(
    "calls",
    metadata,
    Column("case_id", Id, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("position", Integer),  # The agent's code was given the outcomes in this order.
    Column("due_at", BigInteger),  # Only a timer has this.
    Column("cause", Text),  # The key of the outcome after which the code cancelled this call.
)

# A job has one row for each kind of warning, however many of its cases gave it.
warnings = Table(
    "warnings",
    metadata,
    Column("id", Id, primary_key=True),  # This is the job's id and a digest of the warning's kind.
    Column("case_id", Id, nullable=False),
    Column("text", Text, nullable=False),
)

logs = Table(
    "logs",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
)

outputs = Table(
    "outputs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("type", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("filename", Text),
    Column("size", BigInteger, nullable=False),
    Column("blob", Text),  # A large output is kept in the blob store under this name.
    Column("content", LargeBinary),
    # While the content is still with a controller, this is the controller's name for it.
    Column("reference", Text),
    Index("outputs_by_blob", "blob", **partial("blob IS NOT NULL")),
)

questions = Table(
    "questions",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("form_schema", Text, nullable=False),
    Column("form_name", Text, nullable=False),
    Column("show", Text),
    Column("notice", Text),
    Column("assignee", Text),
    Column("asked_at", BigInteger, nullable=False),
    Column("closed_at", BigInteger),
    Column("answer", Text),
    Column("answered_by", Text),
    Column("due_at", BigInteger),
    Column("document_id", Id),
    Column("untold_since", BigInteger),  # This is set until people have been notified of the question.
    Column("terms", Text),  # This says who may answer, if not everybody may.
    Column("initial", Text),  # The form begins with these values.
    Column("changed", Text),  # The answer differs from them in these fields.
    Column("remind_every", BigInteger),
    Column("remind_at", BigInteger),
    Column("reminders", Integer, nullable=False, server_default="0"),
    Column("escalate_at", BigInteger),
    Column("outside", Text),  # This is the address of somebody without an account, who answers by a link.
    Column("link_digest", Id),  # The link is found by this digest of its token.
    Column("link_token", Text),  # The token is kept encrypted, for reminders and for operators to copy.
    Column("link_expires_at", BigInteger),
    Column("link_mailed", Integer),  # When the link was last mailed, there had been this many reminders.
    Column("version", Text),  # The agent had this version when it asked. `project/versions.py` explains it.
    Index("questions_by_link", "link_digest", **partial("link_digest IS NOT NULL")),
    Index("questions_to_remind", "remind_at", **partial("remind_at IS NOT NULL AND closed_at IS NULL")),
    Index("questions_to_escalate", "escalate_at", **partial("escalate_at IS NOT NULL AND closed_at IS NULL")),
    Index("questions_untold", "untold_since", **partial("untold_since IS NOT NULL")),
    Index("questions_due", "due_at", "step_id", **partial("closed_at IS NULL")),
    Index("questions_open", "step_id", **partial("closed_at IS NULL")),
)

settings = Table(
    "settings",
    metadata,
    Column("agent", Text, primary_key=True),  # This is empty for the workspace's own settings.
    Column("mission_id", Id, primary_key=True),  # This is empty for settings that apply to all missions.
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("encrypted", Boolean, nullable=False),
)

# Uploads. One that nothing uses is deleted after a day.
files = Table(
    "files",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("blob", Text, nullable=False),
    Column("person_id", Id, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Index("files_by_blob", "blob"),
)

file_uses = Table(
    "file_uses",
    metadata,
    Column("file_id", Id, primary_key=True),
    # The holder is a job, a schedule, or the mission whose resources use the file.
    Column("holder_id", Id, primary_key=True),
    Column("mission_id", Id, nullable=False),
    Index("file_uses_by_holder", "holder_id"),
)


# By these a process finds out whether it has the same secrets key and outputs as the others.
proofs = Table(
    "proofs",
    metadata,
    Column("name", Id, primary_key=True),
    Column("value", Text, nullable=False),
)

# Each writer's last commit on PostgreSQL, for when its answer is lost. The transaction's own id would not do:
# after a crash, the id of one that never reached the log is given to another.
receipts = Table(
    "receipts",
    metadata,
    Column("writer", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
)

# Triggers refuse every update and delete.
audit = Table(
    "audit",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Id, nullable=False),
    Column("mission_id", Id),
    Column("detail", Text, nullable=False),
)

TOKEN_COLUMNS = ("input_tokens", "cached_tokens", "reasoning_tokens", "output_tokens")

# One for each attempt of a model call, and for each provider that an attempt names in `add_cost`.
charges = Table(
    "charges",
    metadata,
    Column("id", Id, primary_key=True),  # The id is made of the step's id, the attempt and a number.
    Column("at", BigInteger, nullable=False),
    Column("provider", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("cost", BigInteger),  # This is null if the cost is unknown.
    Column("units", Double),
    # A cost is estimated if the provider did not count the tokens.
    Column("estimated", Boolean, nullable=False),
    Column("corrected", Boolean, nullable=False),
    Column("cache_write_tokens", BigInteger, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in TOKEN_COLUMNS),
    Index("charges_by_model", "model", "id"),
)

# The messages that each model call added to its conversation.
exchanges = Table(
    "exchanges",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("first_step_id", Id, nullable=False),
    Column("messages", Text, nullable=False),
)


# The limits on requests to an outside service, which all runners share.
throttles = Table(
    "throttles",
    metadata,
    Column("name", Id, primary_key=True),
    Column("free_at", BigInteger, nullable=False),  # No request may be sent before this time.
)

# The requests that are under way to a service with a limit on those.
throttle_slots = Table(
    "throttle_slots",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Id, nullable=False),
    Column("expires_at", BigInteger, nullable=False),  # Its runner moves this on for as long as it lives.
)
