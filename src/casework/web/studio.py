"""The routes that a Supervaizer controller calls, at the addresses that it expects. Each takes its key."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request

from casework.ledger.rows import ControllerRow
from casework.operations import studio
from casework.operations.controllers import KEYS_PATH
from casework.remote import checkpoints
from casework.remote.registry import Controllers
from casework.web.api.common import StrictRoute
from casework.web.given import TheWorkspace

router = APIRouter(route_class=StrictRoute, include_in_schema=False)

_IN_WORKSPACE = "/w/{workspace_id}/api/v1"


async def _controller(request: Request) -> ControllerRow:
    controller: ControllerRow = request.state.controller
    return controller


def identify_controller(request: Request) -> None:
    """Refuse a request that does not have the key of a controller."""
    key = request.headers.get("authorization", "").removeprefix("Api-Key ")
    request.state.controller = studio.identify(request.app.state.workspace, key)


TheController = Annotated[ControllerRow, Depends(_controller)]


@router.get(KEYS_PATH)
async def public_keys(workspace: TheWorkspace) -> dict[str, Any]:
    return workspace.service(Controllers).premises.signer.public_keys()


@router.post(_IN_WORKSPACE + "/ctrl-events/")
async def hear_event(
    workspace: TheWorkspace, controller: TheController, event: studio.Event
) -> dict[str, Any]:
    return await studio.hear(workspace, controller, event)


@router.get(_IN_WORKSPACE + "/agents/{name}")
@router.get(_IN_WORKSPACE + "/agents/by-slug/{name}")
async def describe_agent(workspace: TheWorkspace, controller: TheController, name: str) -> dict[str, Any]:
    return await studio.agent(workspace, controller, name)


@router.post(_IN_WORKSPACE + "/billing/consumption/")
async def hear_consumption(
    workspace: TheWorkspace, controller: TheController, report: studio.Consumption
) -> dict[str, Any]:
    return await studio.consume(workspace, controller, report)


@router.post(checkpoints.PATH)
async def judge_checkpoint(
    workspace: TheWorkspace,
    controller: TheController,
    posted: checkpoints.Posted,
    x_rule_checkpoint_token: Annotated[str, Header()] = "",
) -> dict[str, Any]:
    return await studio.checkpoint(workspace, controller, x_rule_checkpoint_token, posted)
