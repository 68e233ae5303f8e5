"""The page on which a budget is set."""

from typing import Any

from fastapi import Request, Response

from casework.core.model.money import amount_text
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.features.budgets import service
from casework.features.budgets.models import Allowance
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import redirect_to

router = page_router()

_PERIODS = {"total": "In total", "day": "Each day", "month": "Each month"}
_FORM = schema_of(
    ("unit", "period"),
    limit={"type": "number", "description": "Leave it blank for no budget."},
    unit=one_of({"usd": "Dollars", "tokens": "Tokens"}),
    period=one_of(_PERIODS, description="Days and months begin at midnight, UTC."),
)


@router.api_route("/budgets/{scope:path}", methods=GET_AND_POST)
async def budget_page(actor: CurrentActor, request: Request, scope: str) -> Response:
    in_mission = await service.mission_of(actor, scope, Role.OPERATOR)
    budget, back = await service.get(actor, scope), f"/{scope}" if in_mission else "/costs"

    async def submit(values: Any, _: BoundForm) -> Response:
        await service.put(actor, scope, checked(Allowance, values) if "limit" in values else None)
        return redirect_to(back)

    so_far = {"total": "so far", "day": "today", "month": "this month"}[budget.period]
    return await dialog(
        actor,
        request,
        _FORM,
        submit,
        budget.model_dump(mode="json", include={"limit", "unit", "period"}, exclude_none=True),
        title="Budget",
        intro=f"{budget.title} has spent {amount_text(budget.spent, budget.unit)} {so_far}, and that counts. "
        "A step reserves its estimate before it runs. When too little is left, it waits in the inbox.",
        button="Save",
        back=back,
        trail={back: budget.title if in_mission else "Costs"},
        section="" if in_mission else "costs",
    )
