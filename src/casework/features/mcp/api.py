"""Casework as an MCP server. The SDK is imported with the first request."""

import asyncio
import importlib

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from casework.core.workspace.actor import Actor
from casework.web.dependencies import CurrentActor

router = APIRouter(include_in_schema=False)


class _Exchange(Response):
    def __init__(self, actor: Actor) -> None:
        super().__init__()
        self._actor = actor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        serving = await asyncio.to_thread(importlib.import_module, "casework.features.mcp.serving")
        await serving.answer(self._actor, scope, receive, send)


@router.post("/mcp")
async def mcp(actor: CurrentActor) -> Response:
    return _Exchange(actor)
