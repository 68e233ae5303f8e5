"""Bind the workspace to a record that the controller keeps of it."""

import json
from typing import Any

from casework.core.model import ids
from casework.core.model.errors import NotFound
from casework.core.model.fields import Schema
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.settings import service as settings
from casework.kinds.controllers import documents
from casework.kinds.controllers.calls import peer_named
from casework.kinds.controllers.contract import Binding
from casework.kinds.controllers.parameters import BINDING
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent


async def binding_form(actor: Actor, slug: str, *, create: bool) -> Schema:
    """Return the form that chooses one of the controller's records, or the one that makes a new record."""
    remote_agent, binding, call_context = _binding(actor, slug)
    if create and (new := binding.create):
        fields = new.fields or documents.fields_in(
            await documents.load(remote_agent, call_context, new.surface)
        )
        return await documents.schema_for(remote_agent, call_context, new.surface, fields)
    if create or (existing := binding.existing) is None:
        raise NotFound(f"The agent {slug!r} does not offer that. Enter its reference under its settings.")
    labels = {
        str(value): str(row.get(existing.label_field) or row.get("label") or value)
        for row in (await remote_agent.invoke(call_context, existing.action, existing.action, {})).rows
        if (value := row.get(existing.value_field, row.get("value"))) is not None
    }
    if not labels:
        raise NotFound(f"The agent {slug!r} has no record to choose. Make one first.")
    choice = {"enum": list(labels), "x-labels": labels, "title": binding.reference_label}
    return {"type": "object", "properties": {BINDING: choice}, "required": [BINDING]}


async def bind(actor: Actor, slug: str, values: Any, *, create: bool) -> None:
    remote_agent, binding, call_context = _binding(actor, slug)
    form = documents.OpenForm(await binding_form(actor, slug, create=create))
    values = json.loads(form.accept("The form", values))
    if create and (new := binding.create):
        reply = await remote_agent.invoke(call_context, new.surface, new.action, values, key=ids.new_id())
        parts = [part for it in reply.effects for part in (it.model_extra, it.item, it.data) if part]
        if (
            values := next((it for it in (*parts, reply.model_extra or {}) if it.get(BINDING)), None)
        ) is None:
            raise remote_agent.link.nonsense(f"it has no {BINDING}")
    await settings.change(actor, slug, None, {BINDING: str(values[BINDING])})


def _binding(actor: Actor, slug: str) -> tuple[RemoteAgent, Binding, CallContext]:
    actor.who.require(Role.ADMIN)
    if (binding := (remote_agent := peer_named(actor, slug)).card.workspace_binding) is None:
        raise NotFound(f"The agent {slug!r} declares no workspace binding.")
    return remote_agent, binding, CallContext(actor.workspace.default_mission_id, actor.who.email)
