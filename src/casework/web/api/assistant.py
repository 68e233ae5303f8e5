"""Routes for the workflow assistant."""

from typing import Annotated

from fastapi import Path, Response

from casework.model.assist import Session
from casework.model.records import ChosenId
from casework.operations import assistant
from casework.web.api.common import api_router
from casework.web.given import TheActor

router = api_router("assistant")

SessionId = Annotated[ChosenId, Path()]


@router.post("/workflows/assist", status_code=202)
async def instruct_assistant(actor: TheActor, new: assistant.NewExchange) -> assistant.Accepted:
    return await assistant.instruct(actor, new)


@router.get(
    "/workflows/assist/{session_id}", response_model_exclude_unset=True, responses={202: {"model": Session}}
)
async def get_assistant_session(actor: TheActor, session_id: SessionId, response: Response) -> Session:
    """202 and `queued` while it has no state."""
    if (session := await assistant.get(actor, session_id)).exchanges:
        return session
    response.status_code = 202
    return Session(status="queued")


@router.post("/workflows/assist/{session_id}/stop")
async def stop_assistant(actor: TheActor, session_id: SessionId) -> Session:
    return await assistant.stop(actor, session_id)
