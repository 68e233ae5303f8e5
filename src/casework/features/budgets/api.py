"""Routes for budgets. A scope is `workspace`, `agents/SLUG`, `missions/ID` or `jobs/ID`."""

from casework.core.model.records import Page
from casework.features.budgets import service
from casework.features.budgets.models import Allowance, BudgetRecord
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("budgets")


@router.get("/budgets")
async def list_budgets(actor: CurrentActor, paging: Paging) -> Page[BudgetRecord]:
    """Without those of jobs that have ended."""
    return await service.listing(actor, paging)


@router.get("/budgets/{scope:path}")
async def get_budget(actor: CurrentActor, scope: str) -> BudgetRecord:
    """`scope` is `workspace`, `agents/SLUG`, `missions/ID` or `jobs/ID`."""
    return await service.get(actor, scope)


@router.put("/budgets/{scope:path}")
async def set_budget(actor: CurrentActor, scope: str, allowance: Allowance) -> BudgetRecord:
    """What its period has already cost counts."""
    return await service.put(actor, scope, allowance)


@router.delete("/budgets/{scope:path}", status_code=204)
async def remove_budget(actor: CurrentActor, scope: str) -> None:
    await service.put(actor, scope, None)
