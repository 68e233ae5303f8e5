"""Routes for costs."""

from datetime import date
from typing import Annotated

from fastapi import Depends, Query, Response

from casework.core.model.records import ChargeRecord, Page
from casework.features.costs import service
from casework.features.costs.models import CostRow, Dimension
from casework.features.costs.store import CostFilter
from casework.spreadsheets.writing import Format
from casework.web.api_routing import Paging, api_router, slice_of
from casework.web.dependencies import CurrentActor
from casework.web.downloads import ANY_CONTENT, serve_export

router = api_router("costs")


async def _costs(
    mission_id: str | None = None,
    agent: str | None = None,
    model: str | None = None,
    since: date | None = None,
    until: Annotated[date | None, Query(description="The last day that counts, in UTC.")] = None,
) -> CostFilter:
    return service.between(since, until)._replace(mission_id=mission_id, agent=agent, model=model)


WantedCosts = Annotated[CostFilter, Depends(_costs)]


@router.get("/costs")
async def list_costs(
    actor: CurrentActor,
    wanted: WantedCosts,
    paging: Paging,
    by: Annotated[list[Dimension] | None, Query()] = None,
) -> Page[CostRow]:
    """One row for each group of `by`, which may be given several times. Without it, the total."""
    rows = await service.grouped(actor, by or (), wanted)
    return slice_of(rows, paging)


@router.get("/costs/export", **ANY_CONTENT)
async def export_costs(actor: CurrentActor, wanted: WantedCosts, format: Format = "csv") -> Response:
    return serve_export(await service.exported(actor, wanted, format))


@router.post("/costs/reprice")
async def reprice_model(actor: CurrentActor, new: service.Repricing) -> service.Repriced:
    """Work out a model's past charges again from their tokens. New calls go by `casework.toml`."""
    return await service.reprice(actor, new)


@router.post("/charges/{charge_id}/correct")
async def correct_charge(actor: CurrentActor, charge_id: str, correction: service.Correction) -> ChargeRecord:
    return await service.correct(actor, charge_id, correction)
