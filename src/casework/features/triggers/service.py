"""List the triggers with their health, pause one, and set the secret of a webhook."""

import base64
import json
import secrets

from casework.core.ledger.queries import missions
from casework.core.ledger.queries.common import moment
from casework.core.ledger.rows import SettingRow
from casework.core.model import json_text, limits
from casework.core.model.clock import SECOND, to_datetime
from casework.core.model.errors import Conflict, Invalid, NotFound
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.triggers import store
from casework.features.triggers.models import Health, RefusalRecord, TriggerRecord
from casework.features.triggers.trigger import Declaration, declarations
from casework.features.triggers.webhooks import Endpoint, secret_form

_SHORTEST_SECRET = 16
_OVERDUE = 600 * SECOND


async def listing(actor: Actor, name: str | None = None) -> list[TriggerRecord]:
    """Return the triggers of the missions that the person sees. One that has no mission is for admins."""
    actor.who.require(Role.OPERATOR)
    records = []
    for it in sorted(await declarations(actor.workspace, name), key=lambda it: it.id):
        mission_id = await actor.ledger.read(missions.named, it.mission_name) if it.agent else None
        if actor.who.sees(mission_id or ""):
            records.append(await _record(actor, it, mission_id))
    return records


async def get(actor: Actor, kind: str, name: str) -> TriggerRecord:
    if found := next((it for it in await listing(actor, name) if it.kind == kind), None):
        return found
    raise NotFound(f"There is no {kind} {name!r}. See the Triggers page.")


async def pause(actor: Actor, kind: str, name: str, paused: bool) -> TriggerRecord:
    trigger, trigger_id = await get(actor, kind, name), f"{kind} {name}"
    audit_entry = actor.audit_entry(
        "trigger.pause" if paused else "trigger.resume", trigger_id, trigger.mission_id
    )
    await actor.write(audit_entry, store.pause, trigger_id, paused)
    return await get(actor, kind, name)


async def with_secret(actor: Actor, name: str) -> TriggerRecord:
    """Return a webhook whose secret this person may set."""
    actor.who.require(Role.ADMIN)
    if not (trigger := await get(actor, "webhook", name)).takes_secret:
        raise Conflict(
            "This webhook has its secret in a variable, or in its workflow's settings. Change it there."
        )
    return trigger


async def set_secret(actor: Actor, name: str, secret: str | None) -> str:
    """Replace a webhook's secret, by a new random one if none is given, and return it."""
    trigger = await with_secret(actor, name)
    secret = (secret or "").strip() or f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"
    if not _SHORTEST_SECRET <= len(secret) <= limits.PASSWORD_CHARS:
        raise Invalid(f"A `secret` has {_SHORTEST_SECRET} to {limits.PASSWORD_CHARS:,} characters.")
    sealed = actor.workspace.vault.seal(json_text.dump(secret))
    row = SettingRow(secret_form(name).owner, "", "secret", sealed, True)
    await actor.write(
        actor.audit_entry("trigger.secret", row.agent, trigger.mission_id), store.save_secret, row
    )
    return secret


async def _record(actor: Actor, it: Declaration, mission_id: str | None) -> TriggerRecord:
    state = await actor.ledger.read(store.state_of, it.id)
    problem = it.problem or state.problem
    if it.is_polled and state.checked_at and actor.ledger.clock.now() - state.checked_at > _OVERDUE:
        problem = problem or "It has not been read lately. Check that a runner is up."
    health: Health = (
        "failing" if problem else "waiting" if it.is_polled and not state.checked_at else "working"
    )
    endpoint = it if isinstance(it, Endpoint) else None
    return TriggerRecord(
        kind=it.kind,
        name=it.name,
        description=it.description,
        agent=it.agent.slug if it.agent else None,
        mission_id=mission_id,
        url=f"{actor.workspace.url}/api/hooks/{it.name}" if endpoint else None,
        takes_secret=bool(endpoint and endpoint.takes_secret),
        paused=state.paused,
        health="paused" if state.paused else health,
        problem=problem,
        problem_at=moment(state.problem_at),
        checked_at=moment(state.checked_at),
        arrivals=await actor.ledger.read(store.latest_arrivals, it.id, actor.missions),
        refusals=[RefusalRecord(at=to_datetime(at), reason=why) for at, why in json.loads(state.refusals)],
    )
