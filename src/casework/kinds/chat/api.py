"""Routes for threads, chat agents and the limit on workers."""

from typing import Annotated

from fastapi import Path, Query, Request

from casework.core.model import limits
from casework.core.model.records import Page
from casework.kinds.chat import admin, service
from casework.kinds.chat.models import (
    ChatAgentRecord,
    ChatName,
    ChatSettings,
    Governance,
    Thread,
    ThreadFile,
    ThreadRow,
)
from casework.web.api_routing import TAKES_A_FILE, IdempotencyKey, Paging, api_router, file_in, page_of
from casework.web.dependencies import CurrentActor

router = api_router("chat")


@router.get("/threads")
async def list_threads(actor: CurrentActor, paging: Paging) -> Page[ThreadRow]:
    """Your own, the latest first."""
    return await service.listing(actor, paging)


@router.post("/threads", status_code=201)
async def create_thread(actor: CurrentActor, new: service.NewThread) -> service.Made:
    return await service.create(actor, new)


@router.get("/threads/{thread_id}")
async def get_thread(
    actor: CurrentActor,
    thread_id: str,
    before: str | None = None,
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS, description="Of turns, from the end.")] = 100,
) -> Thread:
    return await service.get(actor, thread_id, before, limit)


@router.delete("/threads/{thread_id}", status_code=204)
async def delete_thread(actor: CurrentActor, thread_id: str) -> None:
    await service.delete(actor, thread_id)


@router.post("/threads/{thread_id}/messages", status_code=202)
async def send_message(
    actor: CurrentActor, thread_id: str, new: service.NewMessage, idempotency_key: IdempotencyKey = None
) -> service.Made:
    return await service.send(actor, thread_id, new, idempotency_key)


@router.post("/threads/{thread_id}/files", status_code=201, openapi_extra=TAKES_A_FILE)
async def upload_to_thread(actor: CurrentActor, request: Request, thread_id: str) -> ThreadFile:
    return await service.upload(actor, thread_id, *await file_in(request))


@router.post("/threads/{thread_id}/stop")
async def stop_thread(actor: CurrentActor, thread_id: str) -> Thread:
    return await service.stop(actor, thread_id)


@router.get("/chat-agents")
async def list_chat_agents(actor: CurrentActor, paging: Paging) -> Page[ChatAgentRecord]:
    return page_of(admin.listing(actor), paging)


@router.put("/chat-agents/{name}")
async def save_chat_agent(
    actor: CurrentActor, name: Annotated[ChatName, Path()], settings: ChatSettings
) -> ChatAgentRecord:
    return await admin.save(actor, name, settings)


@router.delete("/chat-agents/{name}", status_code=204)
async def delete_chat_agent(actor: CurrentActor, name: str) -> None:
    await admin.delete(actor, name)


@router.get("/governance")
async def get_governance(actor: CurrentActor) -> Governance:
    return await admin.governance(actor)


@router.patch("/governance")
async def change_governance(actor: CurrentActor, change: Governance) -> Governance:
    return await admin.govern(actor, change)
