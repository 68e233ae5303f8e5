"""Read an agent's agreement."""

import asyncio
from datetime import datetime

from casework.core.model.clock import to_micros
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.quality import store
from casework.features.quality.agreement import agreement_in
from casework.features.quality.models import Agreement


async def agreement(
    actor: Actor, slug: str, mission_id: str | None = None, since: datetime | None = None
) -> Agreement:
    """Return it for one mission, or for all that the person sees."""
    await missions.agent(actor, slug)
    wanted = frozenset([(await actor.mission(mission_id)).id]) if mission_id else actor.missions
    rows = await actor.ledger.read(store.latest_answers, slug, wanted, to_micros(since) if since else 0)
    return await asyncio.to_thread(agreement_in, rows)
