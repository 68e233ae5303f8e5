"""Routes for replays."""

from fastapi import Response

from casework.core.model.records import Page
from casework.features.replays import service
from casework.features.replays.models import (
    Estimate,
    NewReplay,
    Outcome,
    ReplayedCase,
    ReplayRecord,
    ReplaySummary,
)
from casework.web.api_routing import IdempotencyKey, Paging, Wait, api_router
from casework.web.dependencies import CurrentActor

router = api_router("quality")


@router.post("/replays/preview")
async def estimate_replay(actor: CurrentActor, new: NewReplay) -> Estimate:
    """Checks the request and estimates its cost. Nothing runs."""
    return await service.estimate(actor, new)


@router.post("/replays", status_code=202)
async def start_replay(
    actor: CurrentActor, new: NewReplay, response: Response, idempotency_key: IdempotencyKey = None
) -> ReplaySummary:
    replay_id = await service.start(actor, new, idempotency_key)
    response.headers["location"] = f"/api/replays/{replay_id}"
    return await service.find(actor, replay_id)


@router.get("/replays")
async def list_replays(
    actor: CurrentActor, paging: Paging, mission_id: str | None = None
) -> Page[ReplaySummary]:
    return await service.listing(actor, mission_id, paging)


@router.get("/replays/{replay_id}")
async def get_replay(actor: CurrentActor, replay_id: str, wait: Wait = 0) -> ReplayRecord:
    """The comparison of the cases that have been replayed so far."""
    return await service.get(actor, replay_id, wait)


@router.get("/replays/{replay_id}/cases")
async def list_replayed_cases(
    actor: CurrentActor, replay_id: str, paging: Paging, outcome: Outcome | None = None
) -> Page[ReplayedCase]:
    return await service.cases(actor, replay_id, outcome, paging)


@router.post("/replays/{replay_id}/stop")
async def stop_replay(actor: CurrentActor, replay_id: str) -> ReplayRecord:
    await service.stop(actor, replay_id)
    return await service.get(actor, replay_id)


@router.delete("/replays/{replay_id}", status_code=204)
async def delete_replay(actor: CurrentActor, replay_id: str) -> None:
    await service.delete(actor, replay_id)
