"""Every table that can hold a person's data, and what an erasure does with its rows.

A test fails for a text column that is neither here nor known to hold no such data.
"""

from casework.core.ledger import tables as core
from casework.features.alerts.tables import alerts
from casework.features.autonomy.tables import policies
from casework.features.case_sets.tables import pinned_cases
from casework.features.claims.tables import claims
from casework.features.events.tables import events, waits
from casework.features.groups.tables import group_members
from casework.features.knowledge import store as knowledge
from casework.features.knowledge.tables import documents, passages
from casework.features.locks.tables import locks
from casework.features.notifications.tables import messages, notices
from casework.features.people.tables import credentials, people
from casework.features.privacy.holding import Holding
from casework.features.privacy.identifier import ERASED
from casework.features.replays.tables import replay_cases, replays
from casework.features.resources.tables import resource_rows
from casework.features.rules.tables import decisions, rulesets
from casework.features.schedules.store import turn_off_for_erasure
from casework.features.schedules.tables import schedules
from casework.features.slack.tables import slack_messages
from casework.features.triggers.tables import triggers
from casework.kinds.chat.tables import chat_agents, thread_messages, threads
from casework.kinds.controllers.tables import outbox, reported_cases, reported_jobs
from casework.kinds.workflows.store import name_if_in_force
from casework.kinds.workflows.tables import workflow_drafts, workflow_versions
from casework.web.sent_forms import sent_forms

_WORK = (
    Holding(
        core.jobs,
        texts=("title", "source", "trouble", "idempotency_key"),
        names=("started_by",),
        unique=("idempotency_key",),
        belongs_by="id",
        with_case={"title": ERASED, "request_digest": None},
    ),
    Holding(
        core.job_inputs, data=("input",), needed=("input",), belongs_by="job_id", with_case={"input": "{}"}
    ),
    Holding(core.batches, names=("key",)),
    Holding(
        core.cases,
        data=("metadata", "input", "result"),
        texts=("title", "key", "error", "cause", "undo_plan"),
        typed_copies=("exact_input", "exact_result"),
        belongs_by="id",
        with_case={"title": ERASED, "function": "", "metadata": "{}", "input": "null"}
        | dict.fromkeys(("result", "cause", "undo", "undo_plan", "exact_input", "exact_result")),
    ),
    Holding(
        core.steps,
        data=("result", "arguments"),
        texts=("title", "key", "error", "correction", "effect"),
        names=("answered_by",),
        needed=("result", "arguments", "key"),
        typed_copies=("exact",),
        belongs_by="id",
        with_case={"title": ERASED, "key": "", "digest": ""}
        | dict.fromkeys(("result", "arguments", "error", "exact", "correction", "undo")),
    ),
    Holding(
        core.calls,
        texts=("key", "cause"),
        needed=("key",),
        belongs_by="case_id",
        with_case=None,
        deletes=True,
    ),
    Holding(core.warnings, names=("text",), belongs_by="case_id", with_case=None, deletes=True),
    Holding(core.logs, texts=("text",), belongs_by="step_id", with_case=None),
    Holding(
        core.outputs, texts=("title", "filename", "reference"), belongs_by="id", with_case=None, deletes=True
    ),
    Holding(
        core.questions,
        data=("show", "answer", "initial"),
        texts=("notice", "form_schema", "outside", "changed", "document_id"),
        names=("assignee", "answered_by", "terms"),
        needed=("show", "initial", "form_schema", "outside"),
        belongs_by="step_id",
        with_case=None,
    ),
    Holding(core.exchanges, texts=("messages",), needed=("messages",), belongs_by="step_id", with_case=None),
    Holding(waits, texts=("name", "form_schema"), needed=("name",), belongs_by="step_id", with_case=None),
    Holding(
        events,
        data=("data",),
        texts=("name", "idempotency_key"),
        belongs_by="case_id",
        with_case=None,
        deletes=True,
    ),
    Holding(events, belongs_by="step_id", with_case=None),
    Holding(
        decisions,
        texts=("note", "error"),
        names=("answered_by", "when", "rule"),
        belongs_by="id",
        with_case=None,
    ),
    # A claim outlives its case, so that a duplicate is still found, unless its key has the text.
    Holding(claims, texts=("key",), belongs_by="step_id", deletes=True),
    Holding(locks, texts=("key",), needed=("key",), belongs_by="step_id", deletes=True),
    Holding(pinned_cases, belongs_by="case_id", with_case=None),
    Holding(
        replay_cases,
        names=("tally", "details", "paid_calls"),
        belongs_by="case_id",
        with_case=None,
        deletes=True,
        counted_as="replays",
    ),
    Holding(threads, texts=("title",), belongs_by="id"),
    Holding(thread_messages, texts=("text", "idempotency_key"), belongs_by="id"),
    Holding(
        reported_jobs, data=("result",), texts=("their_id", "error"), unique=("their_id",), belongs_by="id"
    ),
    Holding(reported_cases, texts=("their_id", "known"), unique=("their_id",), belongs_by="id"),
    Holding(outbox, texts=("detail", "notice"), belongs_by="id", with_case=None, deletes=True),
)

_SHARED = (
    Holding(resource_rows, data=("data",), texts=("key", "words"), deletes=True, counted_as="resource_rows"),
    Holding(resource_rows, names=("updated_by",)),
    Holding(
        documents,
        texts=("name", "problem"),
        file_column="file_id",
        deletes=True,
        before=knowledge.purge,
        kept_as=knowledge.name_if_in_project,
        counted_as="documents",
    ),
    Holding(documents, names=("updated_by",)),
    Holding(
        passages,
        texts=("heading", "text"),
        deletes=True,
        before=knowledge.purge,
        kept_as=knowledge.name_if_in_project,
    ),
    Holding(schedules, data=("input",), texts=("title",), before=turn_off_for_erasure),
    Holding(schedules, names=("created_by", "trouble")),
    Holding(replays, texts=("title", "error", "draft", "rerun"), names=("started_by",)),
    Holding(messages, texts=("recipient", "body", "error"), deletes=True, counted_as="messages"),
    Holding(notices, texts=("data",), deletes=True, counted_as="messages"),
    Holding(slack_messages, names=("recipient", "terms")),
    Holding(alerts, texts=("cause", "title", "text"), names=("dismissed_by",)),
    Holding(triggers, texts=("problem", "refusals")),
    Holding(sent_forms, texts=("location",), deletes=True),
    Holding(workflow_drafts, texts=("source", "author"), unique=("author",)),
    Holding(workflow_versions, texts=("source",), kept_as=name_if_in_force),
    Holding(workflow_versions, names=("published_by",)),
    Holding(people, texts=("email", "name", "identity"), unique=("email", "identity")),
    Holding(group_members, texts=("email",), deletes=True),
    Holding(credentials, texts=("name",)),
    Holding(core.audit, texts=("actor", "subject", "detail"), counted_as="audit_entries"),
)

_SETTINGS = (
    Holding(core.missions, texts=("name", "metadata"), kept_as=lambda _, it: f"The mission {it.name}"),
    Holding(
        core.settings,
        texts=("value",),
        kept_as=lambda _, it: f"The setting {it.name} of {it.agent or 'the workspace'}",
    ),
    Holding(rulesets, texts=("rules",), kept_as=lambda _, it: f"The rules of {it.id}"),
    Holding(
        policies, texts=("question", "condition"), kept_as=lambda _, it: f"An autonomy policy of {it.agent}"
    ),
    Holding(chat_agents, texts=("settings",), kept_as=lambda _, it: f"The chat agent {it.name}"),
)

HOLDINGS = (*_WORK, *_SHARED, *_SETTINGS)
