"""The page with the results of the search box."""

from datetime import UTC, date, datetime, time
from typing import Literal

from fastapi import Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.status import Status
from casework.core.workspace import missions
from casework.features.search import service
from casework.features.search.models import SearchFilter
from casework.features.search.terms import words_of
from casework.web.dependencies import CurrentActor, Search
from casework.web.page_routing import page_router
from casework.web.rendering import page

router = page_router()


@router.get("/search")
async def search_page(
    actor: CurrentActor,
    search: Search = "",
    agent: str = "",
    status: Status | Literal[""] = "",
    since: date | Literal[""] = "",
    until: date | Literal[""] = "",
    after: str | None = None,
) -> Response:
    first = datetime.combine(since, time.min, UTC) if since else None
    last = datetime.combine(until, time.max, UTC) if until else None
    has_words = bool(words_of(search))
    wanted = SearchFilter(search * has_words, agent or None, status or None, None, first, last)
    found, jobs = await service.find(actor, wanted, PageRequest(after, 25)), []
    if has_words and after is None:
        jobs = (
            await service.find(actor, wanted._replace(level="job"), PageRequest(limit=5), catch_up=False)
        ).items
    return await page(
        actor,
        "search.html",
        found=found,
        jobs=jobs,
        has_words=has_words,
        excerpts=await service.excerpts(actor, [*found.items, *jobs], search),
        agents={it.slug: it.title for it in await missions.agents(actor)},
        chosen={"search": search, "agent": agent, "status": status, "since": since, "until": until},
    )
