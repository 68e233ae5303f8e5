"""Routes for costs."""

from typing import Annotated

from fastapi import Query, Response

from casework.model.costs import CostRow, Dimension
from casework.model.records import ChargeRecord, Page
from casework.operations import costs
from casework.tables.writing import Format
from casework.web.api.common import Paging, api_router, slice_of
from casework.web.downloads import ANY_CONTENT, serve_export
from casework.web.given import TheActor, WantedCosts

router = api_router("costs")


@router.get("/costs")
async def list_costs(
    actor: TheActor,
    wanted: WantedCosts,
    window: Paging,
    by: Annotated[list[Dimension] | None, Query()] = None,
) -> Page[CostRow]:
    """One row for each group of `by`, which may be given several times. Without it, the total."""
    rows = await costs.grouped(actor, by or (), wanted)
    return slice_of(rows, window)


@router.get("/costs/export", **ANY_CONTENT)
async def export_costs(actor: TheActor, wanted: WantedCosts, format: Format = "csv") -> Response:
    return serve_export(await costs.exported(actor, wanted, format))


@router.post("/costs/reprice")
async def reprice_model(actor: TheActor, new: costs.Repricing) -> costs.Repriced:
    """Work out a model's past charges again from their tokens. New calls go by `casework.toml`."""
    return await costs.reprice(actor, new)


@router.post("/charges/{charge_id}/correct")
async def correct_charge(actor: TheActor, charge_id: str, correction: costs.Correction) -> ChargeRecord:
    return await costs.correct(actor, charge_id, correction)
