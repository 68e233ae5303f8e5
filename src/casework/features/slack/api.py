"""The route to which Slack sends the clicks on our buttons."""

from fastapi import Request, Response

from casework.features.slack import service
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentWorkspace

router = api_router("inbox")


@router.post("/slack/interactions", response_class=Response)
async def take_slack_interaction(workspace: CurrentWorkspace, request: Request) -> None:
    """Takes no token. Slack signs the call with the app's signing secret."""
    await service.receive(workspace, request.headers, await request.body())
