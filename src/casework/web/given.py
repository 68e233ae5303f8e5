"""What routes are given."""

from datetime import date
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from casework.ledger.queries.cases import CaseFilter, Sort
from casework.ledger.queries.costs import CostFilter
from casework.model import limits
from casework.model.status import Status
from casework.operations import costs
from casework.operations.actor import Actor
from casework.operations.workspace import Workspace
from casework.web.access import Access

VersionNumber = Annotated[int, Path(ge=1, lt=2**31)]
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


async def _cases(
    lane: str | None = None,
    status: Status | None = None,
    search: Search = "",
    cause: str | None = None,
    sort: Sort = "number",
) -> CaseFilter:
    return CaseFilter(lane, status, search, cause, sort)


async def _costs(
    mission_id: str | None = None,
    agent: str | None = None,
    model: str | None = None,
    since: date | None = None,
    until: Annotated[date | None, Query(description="The last day that counts, in UTC.")] = None,
) -> CostFilter:
    return costs.between(since, until)._replace(mission_id=mission_id, agent=agent, model=model)


TheWorkspace = Annotated[Workspace, Depends(_workspace)]
TheAccess = Annotated[Access, Depends(_access)]
TheActor = Annotated[Actor, Depends(_actor)]
ClientAddress = Annotated[str, Depends(_address)]
WantedCases = Annotated[CaseFilter, Depends(_cases)]
WantedCosts = Annotated[CostFilter, Depends(_costs)]
