"""The stream that tells a page to draw itself again."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fastapi import APIRouter
from fastapi.sse import EventSourceResponse, ServerSentEvent

from casework.web.given import TheWorkspace

router = APIRouter()

_AT_MOST_EVERY = 0.4
_AT_LEAST_EVERY = 5
"""For what no commit announces: clocks, reloaded agents and the engine's health."""


@router.get("/live", response_class=EventSourceResponse)
async def live(workspace: TheWorkspace, job_id: str | None = None) -> AsyncIterator[ServerSentEvent]:
    with workspace.changes(job_id) as changed:
        while True:
            changed.clear()
            # The first one makes up for whatever happened while the page was not connected.
            yield ServerSentEvent(data="changed", retry=1000)
            await asyncio.sleep(_AT_MOST_EVERY)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _AT_LEAST_EVERY)
