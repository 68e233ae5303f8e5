"""Routes for rules."""

from casework.model.rules import Backtest, Rules
from casework.operations import rules
from casework.web.api.common import api_router
from casework.web.given import TheActor

router = api_router("rules")


@router.get("/rules")
async def get_workspace_rules(actor: TheActor) -> Rules:
    return await rules.get(actor, None)


@router.put("/rules")
async def set_workspace_rules(actor: TheActor, new: Rules) -> Rules:
    return await rules.save(actor, None, new)


@router.post("/rules/backtest")
async def backtest_workspace_rules(actor: TheActor, tried: Rules) -> Backtest:
    return await rules.backtest(actor, None, tried)


@router.get("/missions/{mission_id}/rules")
async def get_rules(actor: TheActor, mission_id: str) -> Rules:
    return await rules.get(actor, mission_id)


@router.put("/missions/{mission_id}/rules")
async def set_rules(actor: TheActor, mission_id: str, new: Rules) -> Rules:
    """Replace all of them. They reach running jobs at their next step."""
    return await rules.save(actor, mission_id, new)


@router.post("/missions/{mission_id}/rules/backtest")
async def backtest_rules(actor: TheActor, mission_id: str, tried: Rules) -> Backtest:
    """What these rules would have done to the mission's past steps. Nothing is saved."""
    return await rules.backtest(actor, mission_id, tried)
