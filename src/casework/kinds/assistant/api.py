"""Routes for the workflow assistant."""

from typing import Annotated

from fastapi import Path, Response

from casework.core.model.records import ChosenId
from casework.kinds.assistant import service
from casework.kinds.assistant.models import Session
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("assistant")

SessionId = Annotated[ChosenId, Path()]


@router.post("/workflows/assist", status_code=202)
async def instruct_assistant(actor: CurrentActor, new: service.NewExchange) -> service.Accepted:
    return await service.instruct(actor, new)


@router.get(
    "/workflows/assist/{session_id}", response_model_exclude_unset=True, responses={202: {"model": Session}}
)
async def get_assistant_session(actor: CurrentActor, session_id: SessionId, response: Response) -> Session:
    """202 and `queued` while it has no state."""
    if (session := await service.get(actor, session_id)).exchanges:
        return session
    response.status_code = 202
    return Session(status="queued")


@router.post("/workflows/assist/{session_id}/stop")
async def stop_assistant(actor: CurrentActor, session_id: SessionId) -> Session:
    return await service.stop(actor, session_id)
