"""What a controller offers before any job: binding the workspace, help with a launch form, and test runs."""

import json
from typing import Any, NamedTuple

from casework.ledger.changes import audit
from casework.model import ids
from casework.model.blocks import Block, Surface, Text
from casework.model.errors import NotFound
from casework.model.fields import Schema
from casework.model.people import Role
from casework.model.text import label
from casework.operations import settings
from casework.operations.actor import Actor
from casework.operations.controller_calls import peer_named
from casework.remote import documents
from casework.remote.contract import START, Binding, SetupPlan
from casework.remote.parameters import BINDING
from casework.remote.peer import About, Peer


class Help(NamedTuple):
    surface: Surface
    draft: dict[str, Any]
    """The values that the controller proposes for the launch form."""


def helpers(actor: Actor, slug: str) -> dict[str, str]:
    """Return the titles of an agent's help actions and test runs, by their ids."""
    peer = actor.workspace.controllers.peers.get(slug)
    return {
        it.id: it.label
        or (f"Suggest: {label(it.target_field)}" if it.target_field else label(it.id.replace(".", " ")))
        for it in (peer.card.actions.values() if peer else ())
        if it.dry_run or it.kind == "help"
    }


def estimate(actor: Actor, slug: str) -> list[Block]:
    peer = actor.workspace.controllers.peers.get(slug)
    given = peer and SetupPlan.within(peer.card.setup.plan).cost_estimate
    return [documents.cost_range("Estimated cost", given)] if given else []


async def run_helper(actor: Actor, mission_id: str, slug: str, name: str, values: dict[str, Any]) -> Help:
    await actor.mission(mission_id, Role.OPERATOR)
    if name not in helpers(actor, slug):
        raise NotFound(f"The agent {slug!r} has no help action or test run {name!r}. Open its form again.")
    peer = peer_named(actor, slug)
    declared, about = peer.card.actions[name], About(mission_id, actor.who.email)
    if declared.dry_run:
        await actor.ledger.write(audit.record, actor.deed("action.run", slug, mission_id, name=name))
        reply = await peer.invoke(about, START, name, values, key=ids.new_id())
    else:
        reply = await peer.invoke(about, START, name, {"field": declared.target_field, "values": values})
    draft = {it.field: it.value for it in [reply.draft] if it and it.value is not None}
    blocks = documents.blocks_of(reply)
    if draft:
        blocks.insert(0, Text("The proposed value is in the form. Check it before you start the job."))
    return Help(Surface(title=helpers(actor, slug)[name], blocks=blocks), draft)


async def binding_form(actor: Actor, slug: str, *, create: bool) -> Schema:
    """Return the form that chooses one of the controller's records, or the one that makes a new record."""
    peer, binding, about = _binding(actor, slug)
    if create and (new := binding.create):
        fields = new.fields or documents.fields_in(await documents.load(peer, about, new.surface))
        return await documents.schema_for(peer, about, new.surface, fields)
    if create or (existing := binding.existing) is None:
        raise NotFound(f"The agent {slug!r} does not offer that. Enter its reference under its settings.")
    labels = {
        str(value): str(row.get(existing.label_field) or row.get("label") or value)
        for row in (await peer.invoke(about, existing.action, existing.action, {})).rows
        if (value := row.get(existing.value_field, row.get("value"))) is not None
    }
    if not labels:
        raise NotFound(f"The agent {slug!r} has no record to choose. Make one first.")
    choice = {"enum": list(labels), "x-labels": labels, "title": binding.reference_label}
    return {"type": "object", "properties": {BINDING: choice}, "required": [BINDING]}


async def bind(actor: Actor, slug: str, values: Any, *, create: bool) -> None:
    peer, binding, about = _binding(actor, slug)
    form = documents.OpenForm(await binding_form(actor, slug, create=create))
    values = json.loads(form.accept("The form", values))
    if create and (new := binding.create):
        reply = await peer.invoke(about, new.surface, new.action, values, key=ids.new_id())
        parts = [part for it in reply.effects for part in (it.model_extra, it.item, it.data) if part]
        if (
            values := next((it for it in (*parts, reply.model_extra or {}) if it.get(BINDING)), None)
        ) is None:
            raise peer.link.nonsense(f"it has no {BINDING}")
    await settings.change(actor, slug, None, {BINDING: str(values[BINDING])})


def _binding(actor: Actor, slug: str) -> tuple[Peer, Binding, About]:
    actor.who.require(Role.ADMIN)
    if (binding := (peer := peer_named(actor, slug)).card.workspace_binding) is None:
        raise NotFound(f"The agent {slug!r} declares no workspace binding.")
    return peer, binding, About(actor.workspace.default_mission_id, actor.who.email)
