"""Routes for triggers, and the route at which webhooks are called."""

from typing import Annotated

from fastapi import Header, Request
from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.records import Page
from casework.core.workspace.launch import Started
from casework.features.triggers import service, webhooks
from casework.features.triggers.models import TriggerRecord
from casework.features.triggers.signatures import Call
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor, CurrentWorkspace

router = api_router("triggers")
Signed = Annotated[str, Header(max_length=limits.TITLE_CHARS, pattern=r"^[ -~]*$")]


class TriggerChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    paused: bool


class WebhookSecret(BaseModel):
    model_config = ConfigDict(extra="forbid")

    secret: str | None = Field(default=None, description="Without one, a random one is made.")


@router.post("/hooks/{name}", status_code=202)
async def call_webhook(
    workspace: CurrentWorkspace,
    request: Request,
    name: str,
    webhook_id: Signed = "",
    webhook_timestamp: Signed = "",
    webhook_signature: Signed = "",
) -> Started:
    """Takes no token. By default the call is signed with these headers, as Standard Webhooks describes."""
    return await webhooks.receive(workspace, name, Call(dict(request.headers), await request.body()))


@router.get("/triggers")
async def list_triggers(actor: CurrentActor) -> Page[TriggerRecord]:
    """The mailboxes and the webhooks, with their latest arrivals and refusals."""
    return Page(items=await service.listing(actor), next=None)


@router.patch("/triggers/{kind}/{name}")
async def change_trigger(actor: CurrentActor, kind: str, name: str, change: TriggerChange) -> TriggerRecord:
    """A paused mailbox leaves new messages in its folder, and a paused webhook answers 503."""
    return await service.pause(actor, kind, name, change.paused)


@router.put("/triggers/webhook/{name}/secret")
async def set_webhook_secret(actor: CurrentActor, name: str, given: WebhookSecret) -> WebhookSecret:
    return WebhookSecret(secret=await service.set_secret(actor, name, given.secret))
