"""Let an operator see what a redo would do, and ask for it."""

from casework.core.model import json_text, limits
from casework.core.model.roles import Role
from casework.core.model.undo import Redo
from casework.core.workspace.actor import Actor
from casework.features.redo import store
from casework.features.redo.models import RedoPreview, RedoRequest


async def preview(actor: Actor, step_id: str) -> RedoPreview:
    await actor.find_job("step", step_id, Role.OPERATOR)
    return await actor.ledger.read(store.preview, step_id)


async def redo(actor: Actor, step_id: str, request: RedoRequest) -> RedoPreview:
    """Begin a redo, and return what it is going to do."""
    ownership, seen = await actor.find_job("step", step_id, Role.OPERATOR), await preview(actor, step_id)
    result = json_text.dump(request.result) if "result" in request.model_fields_set else None
    limits.check_size("The result", len((result or "").encode()), limits.VALUE_BYTES, "Send less.")
    action = "step.redo" if result is None else "step.correct"
    audit_entry = actor.audit_entry(action, step_id, ownership.mission_id)
    await actor.write(audit_entry, store.begin, Redo(step_id=step_id, by=actor.who.email, result=result))
    return seen
