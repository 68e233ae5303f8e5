"""Turn a launch form into a job: at once, at a set time, or as a draft that is configured first."""

import contextlib
import hashlib
import json
from decimal import Decimal
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from casework.core.ledger.changes import launching as changes
from casework.core.ledger.queries import files
from casework.core.ledger.queries import jobs as queries
from casework.core.ledger.rows import NewJob
from casework.core.model import json_text, limits
from casework.core.model.clock import DAY, to_micros
from casework.core.model.errors import Conflict, Invalid, NotFound
from casework.core.model.files import files_in
from casework.core.model.records import JobRecord, Line, Source
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import check_input
from casework.core.workspace import missions, uploads
from casework.core.workspace.actor import Actor
from casework.core.workspace.launch import Plan, Started, checked_input
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.launching import store

Timing = dict[str, str]
"""A draft keeps the start time or the schedule that was typed for it, as the texts of the form's controls."""


class Launch(Plan):
    source: Source = Source()
    draft: bool | None = Field(
        default=None, description="By default, true for an agent that has `configure`."
    )
    start_at: AwareDatetime | None = None
    budget: Allowance | None = Field(default=None, description="The job's own, in force from its first step.")


class Configuration(BaseModel):
    model_config = ConfigDict(extra="forbid")

    revision: int = Field(description="The one that this is an edit of.")
    input: Any
    title: Line | None = None


class Start(BaseModel):
    model_config = ConfigDict(extra="forbid")

    revision: int | None = Field(default=None, description="Refuse if the input is no longer this one.")
    start_at: AwareDatetime | None = None


class JobInput(BaseModel):
    revision: int
    input: Any
    errors: list[dict[str, str]] = Field(description="What keeps a draft from starting.")


def digest_of(launch: Launch) -> str:
    given = launch.model_dump(mode="json", exclude_defaults=True)
    return hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()


async def _by_content(actor: Actor, launch: Launch) -> Launch:
    """Return a launch in which each file is named by its content, so that uploading it again
    changes nothing.
    """
    if not (given := list(files_in(launch.input))) or len(given) > limits.SELECTION:
        return launch
    same = launch.model_copy(deep=True)
    for file in files_in(same.input):
        with contextlib.suppress(NotFound):  # The check of the input reports this.
            file["file_id"] = (
                await actor.ledger.read(files.one, str(file["file_id"]), actor.who.id, actor.missions)
            ).blob
    return same


async def create(
    actor: Actor, launch: Launch, idempotency_key: str | None = None, timing: Timing | None = None
) -> Started:
    """Accept a job. Once this returns it is in the ledger, and unless it is a draft it will be run."""
    mission_id = await missions.to_work_in(actor, launch.mission_id)
    key = digest = None
    if idempotency_key is not None:
        key, digest = f"{actor.who.id} {idempotency_key}", digest_of(await _by_content(actor, launch))
        # Before the other checks: a repeat gets its job even if the agent has changed since.
        # Format 0008 stored the digest of the launch as it was sent.
        if found := await actor.ledger.read(queries.started_with, key, digest, digest_of(launch)):
            return Started(id=found[0], status=found[1])
    agent = await missions.agent(actor, launch.agent)
    draft = agent.configure and launch.start_at is None if launch.draft is None else launch.draft
    if draft and launch.start_at is not None:
        raise Invalid("A draft has no start time. Give `start_at` when you start it.")
    stored = (
        check_input("The input", json_text.dump(launch.input))
        if draft
        else await checked_input(await actor.surface_context(agent, mission_id), launch.input, launch.source)
    )
    title, source, start_at = (
        launch.title or agent.title,
        launch.source.model_dump_json(),
        _time(actor, launch),
    )
    new = NewJob(agent.slug, title, stored, source, actor.who.email, key, digest, draft, start_at)
    new = new._replace(timing=json_text.dump(timing) if timing else None)
    file_ids = await uploads.named_in(actor, agent.job.form.schema, stored)
    job_id, status = await actor.ledger.write(
        store.create_with_budget, mission_id, new, file_ids, launch.budget
    )
    return Started(id=job_id, status=status)


async def input_of(actor: Actor, job_id: str) -> JobInput:
    await actor.check_can_see("job", job_id)
    job, stored = await actor.ledger.read(queries.with_input, job_id)
    errors = []
    if job.draft and (agent := actor.workspace.registry.agents.get(job.agent_slug)):
        try:
            agent.job.form.load("", stored)
        except Invalid as error:
            errors = [fault._asdict() for fault in error.fields]
    return JobInput(revision=job.revision, input=json.loads(stored), errors=errors)


async def timing_of(actor: Actor, job_id: str) -> Timing:
    await actor.check_can_see("job", job_id)
    return await actor.ledger.read(queries.timing_of, job_id)


async def configure(actor: Actor, job_id: str, new: Configuration, timing: Timing | None = None) -> JobInput:
    """Save a draft's input, complete or not."""
    ownership, stored = (
        await actor.find_job("job", job_id, Role.OPERATOR),
        check_input("The input", json_text.dump(new.input)),
    )
    file_ids = await uploads.named_in(
        actor, actor.workspace.registry.find(ownership.agent).job.form.schema, stored
    )
    audit_entry = actor.audit_entry("job.configure", job_id, ownership.mission_id, revision=new.revision + 1)
    when = json_text.dump(timing) if timing else None
    await actor.write(audit_entry, changes.configure, job_id, new.revision, stored, new.title, file_ids, when)
    return await input_of(actor, job_id)


async def start(actor: Actor, job_id: str, when: Start) -> JobRecord:
    """Start a draft, or move the start of a job that waits for its time."""
    ownership = await actor.find_job("job", job_id, Role.OPERATOR)
    job, draft = await actor.ledger.read(queries.with_input, job_id)
    surface_context = await actor.surface_context(
        actor.workspace.registry.find(ownership.agent), ownership.mission_id
    )
    stored = await checked_input(surface_context, json.loads(draft), job.source)
    revision = job.revision if when.revision is None else when.revision
    audit_entry = actor.audit_entry(
        "job.start", job_id, ownership.mission_id, **when.model_dump(mode="json", exclude_none=True)
    )
    await actor.write(
        audit_entry, changes.start, job_id, revision, stored, _time(actor, when), actor.who.email
    )
    return await actor.ledger.read(queries.one, job_id)


async def run_again(actor: Actor, job_id: str, idempotency_key: str | None = None) -> Started:
    """Start a new job with this one's input and budget. For an agent that has `configure` it is a draft."""
    await actor.find_job("job", job_id, Role.OPERATOR)
    job, stored = await actor.ledger.read(queries.with_input, job_id)
    if job.holds_arrivals:
        raise Conflict(
            "This job holds what arrived on one day, so it has no input to run again. Retry its cases."
        )
    launch = Launch(
        agent=job.agent_slug, input=json.loads(stored), mission_id=job.mission_id, title=job.title
    )
    if budget := await budgets.find(actor, f"jobs/{job_id}"):
        launch.budget = Allowance(limit=budget.limit or Decimal(), period=budget.period, unit=budget.unit)
    return await create(actor, launch, idempotency_key)


def _time(actor: Actor, request: Launch | Start) -> int | None:
    """Return the time at which to start, or None for now. A time that has passed means now."""
    if request.start_at is None:
        return None
    start_at, now = to_micros(request.start_at), actor.ledger.clock.now()
    if start_at > now + limits.WAIT_DAYS * DAY:
        raise Invalid(f"A job starts within {limits.WAIT_DAYS:,} days. Check the year of `start_at`.")
    return start_at if start_at > now else None
