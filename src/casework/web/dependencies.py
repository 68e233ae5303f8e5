"""Define the FastAPI dependencies that routes ask for."""

from typing import Annotated

from fastapi import Depends, Query, Request

from casework.core.model import limits
from casework.core.workspace.actor import Actor
from casework.core.workspace.workspace import Workspace
from casework.web.access import Access

Search = Annotated[str, Query(max_length=limits.TITLE_CHARS, description="Words that must all occur.")]


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _access(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


async def _actor(request: Request) -> Actor:
    actor: Actor = request.state.actor
    return actor


async def _address(request: Request) -> str:
    return request.client.host if request.client else ""


CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]
CurrentAccess = Annotated[Access, Depends(_access)]
CurrentActor = Annotated[Actor, Depends(_actor)]
ClientAddress = Annotated[str, Depends(_address)]
