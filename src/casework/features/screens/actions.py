"""Run the actions that an agent offers as buttons."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from casework.core.ledger.changes import batches
from casework.core.ledger.queries import jobs, replay
from casework.core.ledger.queries.jobs import JobOwnership
from casework.core.ledger.rows import NewCase
from casework.core.model import json_text, limits
from casework.core.model.blocks import Surface
from casework.core.model.errors import Conflict
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.core.runtime.api.views import SurfaceContext
from casework.core.runtime.execution.items import subject_of
from casework.core.runtime.project.screens import ACTION_PREFIX, Action
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor


class Acted(BaseModel):
    case_id: str | None = Field(default=None, description="The case that runs a mutating action.")
    surface: Surface | None = Field(default=None, description="What any other action shows.")


class Button(NamedTuple):
    ownership: JobOwnership
    surface_context: SurfaceContext
    action: Action
    title: str
    """This is the title of the job or case that the button is on."""
    subject: Any


async def button(actor: Actor, noun: str, on: str, name: str) -> Button:
    """Return the action `name` of the "job" or "case" with the id `on`, if they may use it there."""
    ownership = await actor.find_job(noun, on)
    agent = actor.workspace.registry.find(ownership.agent)
    action = agent.find("action", name, agent.actions)
    actor.who.require(Role.OPERATOR if action.mutating else Role.VIEWER)
    surface_context = await actor.surface_context(agent, ownership.mission_id, on)
    if noun == "job":
        job, stored = await actor.ledger.read(jobs.with_input, on)
        if action.fits(None, job.draft) and not job.holds_arrivals:
            return Button(
                ownership, surface_context, action, job.title, agent.job.form.load("The job's input", stored)
            )
    else:
        case = await actor.ledger.read(replay.outcome_of, on)
        if case.function in ("", *agent.case_entries) and action.fits(case.function, False):
            return Button(ownership, surface_context, action, case.title, subject_of(agent, case))
    raise Conflict(f"This {noun} does not have the action {action.title!r} as it is now. See its page.")


async def act(actor: Actor, noun: str, on: str, name: str, values: Any, idempotency_key: str | None) -> Acted:
    ownership, surface_context, action, title, subject = await button(actor, noun, on, name)
    agent, form = surface_context.agent, (await surface_context.offer(action)).form
    stored = form.accept("The action's form", values) if form else "{}"
    limits.check_size("The action's form", len(stored.encode()), limits.VALUE_BYTES, "Send less.")
    file_ids = await uploads.named_in(actor, form.schema, stored) if form else []
    if not action.mutating:
        return Acted(surface=await surface_context.surface(action, *action.arguments(subject, stored)))
    if agent.settings is not None:
        _ = surface_context.settings.filled
    title = f"{action.title}: {title}" if noun == "case" else action.title
    on_case = on if noun == "case" else None
    return Acted(
        case_id=await add_case(actor, ownership, action, title, on_case, stored, idempotency_key, file_ids)
    )


async def add_case(
    actor: Actor,
    ownership: JobOwnership,
    action: Action,
    title: str,
    on_case: str | None,
    stored: str,
    idempotency_key: str | None,
    file_ids: Sequence[str] = (),
) -> str:
    """Add the case that runs a mutating action with these values, and return its id."""
    agent, name, on = actor.workspace.registry.find(ownership.agent), action.name, on_case or ownership.job_id
    request = json_text.dump({"case_id": on_case, "values": json.loads(stored)})
    new = NewCase(
        lane=action.lane,
        title=clean_title(title),
        function=ACTION_PREFIX + name,
        metadata=json_text.dump({"started_by": actor.who.email}),
        input=request,
        key=idempotency_key and f"{ACTION_PREFIX}{name} {on} {actor.who.id} {idempotency_key}",
    )
    audit_entry = actor.audit_entry("action.run", on, ownership.mission_id, name=name)
    return await actor.write(
        audit_entry, batches.add_action, ownership.job_id, new, agent.concurrency, file_ids
    )
