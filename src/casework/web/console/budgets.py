"""The page on which a budget is set."""

from typing import Any

from fastapi import Request, Response

from casework.model.costs import Allowance
from casework.model.money import amount_text
from casework.model.people import Role
from casework.operations import budgets
from casework.runtime.forms import checked
from casework.web.console.dialogs import BOTH, dialog, one_of, schema_of
from casework.web.console.drawing import go_to
from casework.web.console.forms import Filled
from casework.web.console.repeats import page_router
from casework.web.given import TheActor

router = page_router()

_PERIODS = {"total": "In total", "day": "Each day", "month": "Each month"}
_FORM = schema_of(
    ("unit", "period"),
    limit={"type": "number", "description": "Leave it blank for no budget."},
    unit=one_of({"usd": "Dollars", "tokens": "Tokens"}),
    period=one_of(_PERIODS, description="Days and months begin at midnight, UTC."),
)


@router.api_route("/budgets/{scope:path}", methods=BOTH)
async def budget_page(actor: TheActor, request: Request, scope: str) -> Response:
    in_mission = await budgets.mission_of(actor, scope, Role.OPERATOR)
    budget, back = await budgets.get(actor, scope), f"/{scope}" if in_mission else "/costs"

    async def submit(values: Any, _: Filled) -> Response:
        await budgets.put(actor, scope, checked(Allowance, values) if "limit" in values else None)
        return go_to(back)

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
