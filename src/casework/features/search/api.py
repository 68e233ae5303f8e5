"""The route that finds cases across jobs."""

from casework.core.model.records import Moment
from casework.core.model.status import Status
from casework.features.search import service
from casework.features.search.models import FoundCases, Level, SearchFilter
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor, Search

router = api_router("cases")


@router.get("/cases")
async def search_cases(
    actor: CurrentActor,
    paging: Paging,
    search: Search = "",
    agent: str | None = None,
    status: Status | None = None,
    mission_id: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    level: Level = "case",
) -> FoundCases:
    """Newest first. With `level=job` it finds jobs, by their titles, inputs, results and own steps."""
    return await service.find(
        actor, SearchFilter(search, agent, status, mission_id, since, until, level), paging
    )
