"""Read the analytics of a job or a mission that a person may see."""

from casework.core.workspace.actor import Actor
from casework.features.analytics import store
from casework.features.analytics.models import Analytics


async def mission_analytics(actor: Actor, mission_id: str, whole: bool = False) -> Analytics:
    await actor.mission(mission_id)
    return await actor.ledger.read(store.figures, mission_id, None, actor.ledger.clock.now(), whole)


async def job_analytics(actor: Actor, job_id: str, whole: bool = False) -> Analytics:
    ownership = await actor.find_job("job", job_id)
    return await actor.ledger.read(
        store.figures, ownership.mission_id, job_id, actor.ledger.clock.now(), whole
    )
