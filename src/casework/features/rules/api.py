"""Routes for rules."""

from fastapi import Response

from casework.core.workspace.actor import Actor
from casework.features.rules import service
from casework.features.rules.models import Backtest, Rules
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor
from casework.web.query_names import add_warnings

router = api_router("rules")


@router.get("/rules")
async def get_workspace_rules(actor: CurrentActor) -> Rules:
    return await service.get(actor, None)


@router.put("/rules")
async def set_workspace_rules(actor: CurrentActor, new: Rules, response: Response) -> Rules:
    return await _save(actor, None, new, response)


@router.post("/rules/backtest")
async def backtest_workspace_rules(actor: CurrentActor, tried: Rules) -> Backtest:
    return await service.backtest(actor, None, tried)


@router.get("/missions/{mission_id}/rules")
async def get_rules(actor: CurrentActor, mission_id: str) -> Rules:
    return await service.get(actor, mission_id)


@router.put("/missions/{mission_id}/rules")
async def set_rules(actor: CurrentActor, mission_id: str, new: Rules, response: Response) -> Rules:
    """Replace all of them. They reach running jobs at their next step."""
    return await _save(actor, mission_id, new, response)


@router.post("/missions/{mission_id}/rules/backtest")
async def backtest_rules(actor: CurrentActor, mission_id: str, tried: Rules) -> Backtest:
    """What these rules would have done to the mission's past steps. Nothing is saved."""
    return await service.backtest(actor, mission_id, tried)


async def _save(actor: Actor, mission_id: str | None, new: Rules, response: Response) -> Rules:
    saved = await service.save(actor, mission_id, new)
    found = await service.warnings(actor, mission_id, saved)
    add_warnings(response, [f"In {name!r}: {text}" for name, texts in found.items() for text in texts])
    return saved
