"""The stream that tells a page to draw itself again. It carries no data."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent

from casework.core.ledger.change_sets import ChangeSet
from casework.web.dependencies import CurrentAccess, CurrentActor

router = APIRouter()

_AT_MOST_EVERY = 0.4
_AT_LEAST_EVERY = 5
"""A page is drawn again this often for what no commit announces: clocks, reloaded agents and the engine's
health.
"""


async def _visible_job(actor: CurrentActor, job_id: str | None = None) -> str | None:
    """Check the person's access to the job.

    This is a dependency, so that it refuses before the stream begins.
    """
    return job_id and (await actor.find_job("job", job_id)).job_id


@router.get("/live", response_class=EventSourceResponse)
async def live(
    actor: CurrentActor,
    access: CurrentAccess,
    request: Request,
    job_id: Annotated[str | None, Depends(_visible_job)],
    slow: bool = False,
) -> AsyncIterator[ServerSentEvent]:
    """Stream a message after each change, until the person's session or rights end.

    `slow` is for pages that cost more to draw.
    """

    def matters(changes: ChangeSet) -> bool:
        return job_id in changes.changed if job_id else any(map(actor.who.sees, changes.missions))

    with actor.workspace.watch(matters) as changed:
        while (now := await access.identify(request)) and now.who == actor.who:
            changed.clear()
            # The first one makes up for whatever happened while the page was not connected.
            yield ServerSentEvent(data="changed", retry=1000)
            await asyncio.sleep(_AT_LEAST_EVERY if slow else _AT_MOST_EVERY)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _AT_LEAST_EVERY * (6 if slow else 1))
