"""The query parameters that filter a job's cases."""

from typing import Annotated

from fastapi import Depends

from casework.core.model.status import Status
from casework.features.jobs.case_queries import CaseFilter, Sort
from casework.web.dependencies import Search


async def _cases(
    lane: str | None = None,
    status: Status | None = None,
    search: Search = "",
    cause: str | None = None,
    sort: Sort = "number",
) -> CaseFilter:
    return CaseFilter(lane, status, search, cause, sort)


WantedCases = Annotated[CaseFilter, Depends(_cases)]
