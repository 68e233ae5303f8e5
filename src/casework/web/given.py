"""What routes are given."""

from typing import Annotated

from fastapi import Depends, Request

from casework.operations.workspace import Workspace


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


TheWorkspace = Annotated[Workspace, Depends(_workspace)]
