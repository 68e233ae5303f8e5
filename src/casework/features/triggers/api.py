"""The route at which webhooks are called."""

from typing import Annotated

from fastapi import Header, Request

from casework.core.model import limits
from casework.core.workspace.launch import Started
from casework.features.triggers import trigger
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentWorkspace

router = api_router("workflows")
Signed = Annotated[str, Header(max_length=limits.TITLE_CHARS, pattern=r"^[ -~]*$")]


@router.post("/hooks/{name}", status_code=202)
async def call_webhook(
    workspace: CurrentWorkspace,
    request: Request,
    name: str,
    webhook_id: Signed = "",
    webhook_timestamp: Signed = "",
    webhook_signature: Signed = "",
) -> Started:
    """Takes no token. The call is signed as Standard Webhooks describes."""
    delivery = trigger.Delivery(webhook_id, webhook_timestamp, webhook_signature, await request.body())
    return await trigger.receive(workspace, name, delivery)
