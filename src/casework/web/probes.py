"""`/metrics`, and the little that a runner serves beside its calls from Restate."""

import asyncio

from fastapi import APIRouter, FastAPI, Response

from casework.model.people import Role
from casework.monitoring.metrics import MEDIA_TYPE
from casework.operations.workspace import Workspace
from casework.web import problems
from casework.web.access import Access
from casework.web.api import health
from casework.web.given import TheActor
from casework.web.guard import Guard

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
async def metrics(actor: TheActor) -> Response:
    actor.who.require(Role.ADMIN)
    return Response(await asyncio.to_thread(actor.workspace.metrics.text), media_type=MEDIA_TYPE)


def create_probes(workspace: Workspace) -> FastAPI:
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond))
    app.state.workspace, app.state.access, app.state.provider = workspace, Access(workspace), None
    app.include_router(health.router)
    app.include_router(router)
    app.add_middleware(Guard, access=app.state.access, metrics=workspace.metrics)
    return app
