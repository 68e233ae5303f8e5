"""Deliver an outside event to a case or a job."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import ids, json_text
from casework.core.model.records import Name
from casework.core.model.roles import Role
from casework.core.runtime.project import recorded_forms
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.features.events import store
from casework.features.events.store import first_wait, unclaimed_event_warning
from casework.features.events.tables import EventRow


class Event(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    data: Any = None


class Delivered(BaseModel):
    id: str
    step_id: str | None = Field(description="The step that took it. Null while it is kept for one to come.")
    warning: str | None = Field(
        default=None, description="If no step took it, this says what steps wait for."
    )


async def deliver(actor: Actor, noun: str, to: str, event: Event, idempotency_key: str | None) -> Delivered:
    """Deliver an event.

    `to` is the id of a "case", or of a "job" for whichever of its cases waits for the name.
    """
    ownership, registry = await actor.find_job(noun, to, Role.OPERATOR), actor.workspace.registry
    wait = await actor.ledger.read(first_wait, to, event.name)
    form_name, schema = (wait.form_name, json.loads(wait.form_schema)) if wait else ("", {})
    # What was sent is stored, so that a repeat is the same whether or not a step waited for it.
    recorded_forms.accept(registry, f"The event {event.name!r}", form_name, schema, event.data)
    data = json_text.dump(event.data)
    file_ids = await uploads.named_in(actor, None, data)
    row = EventRow(
        f"{ownership.job_id}-{ids.new_id()}",
        to if noun == "case" else None,
        event.name,
        data,
        idempotency_key,
    )
    stored = await actor.write(
        actor.audit_entry("event.deliver", to, ownership.mission_id), store.deliver, row, file_ids
    )
    warning = None if stored.step_id else await actor.ledger.read(unclaimed_event_warning, to, event.name)
    return Delivered(id=stored.id, step_id=stored.step_id, warning=warning)
