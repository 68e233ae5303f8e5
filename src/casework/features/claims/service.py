"""List the claims of a mission, and release one."""

from casework.core.ledger.queries.common import PageRequest, found
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.claims import store
from casework.features.claims.models import ClaimRecord


async def listing(actor: Actor, mission_id: str, search: str, paging: PageRequest) -> Page[ClaimRecord]:
    await actor.mission(mission_id)
    return await actor.ledger.read(store.held_in, mission_id, search, paging)


async def release(actor: Actor, mission_id: str, step_id: str) -> None:
    """Release the claim that a step has won, so that the next case to ask for its key gets it."""
    await actor.mission(mission_id, Role.OPERATOR)
    its_mission_id, key = await actor.ledger.read(store.mission_and_key, step_id)
    found(key if its_mission_id == mission_id else None, "claim", step_id)
    await actor.write(actor.audit_entry("claim.release", step_id, mission_id), store.release, step_id)
