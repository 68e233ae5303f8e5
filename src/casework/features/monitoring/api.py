"""The route `/metrics`."""

import asyncio

from fastapi import APIRouter, Response

from casework.core.model.roles import Role
from casework.features.monitoring.metrics import MEDIA_TYPE, Metrics
from casework.web.dependencies import CurrentActor

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
async def metrics(actor: CurrentActor) -> Response:
    actor.who.require(Role.ADMIN)
    return Response(await asyncio.to_thread(actor.workspace.service(Metrics).text), media_type=MEDIA_TYPE)
