"""The routes that a Supervaizer controller calls, at the addresses that it expects. Each takes its key."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request

from casework.kinds.controllers import callbacks, checkpoints, context
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.service import KEYS_PATH
from casework.kinds.controllers.tables import ControllerRow
from casework.web.api_routing import StrictRoute
from casework.web.dependencies import CurrentWorkspace

router = APIRouter(route_class=StrictRoute, include_in_schema=False)

_IN_WORKSPACE = "/w/{workspace_id}/api/v1"


async def _controller(request: Request) -> ControllerRow:
    controller: ControllerRow = request.state.controller
    return controller


def identify_controller(request: Request) -> None:
    """Refuse a request that does not have the key of a controller."""
    key = request.headers.get("authorization", "").removeprefix("Api-Key ")
    request.state.controller = callbacks.identify(request.app.state.workspace, key)


TheController = Annotated[ControllerRow, Depends(_controller)]


@router.get(KEYS_PATH)
async def public_keys(workspace: CurrentWorkspace) -> dict[str, Any]:
    return workspace.service(Controllers).context.signer.public_keys()


@router.post(_IN_WORKSPACE + "/ctrl-events/")
async def hear_event(
    workspace: CurrentWorkspace, controller: TheController, event: callbacks.Event
) -> dict[str, Any]:
    return await callbacks.hear(workspace, controller, event)


@router.get(_IN_WORKSPACE + "/agents/{name}")
@router.get(_IN_WORKSPACE + "/agents/by-slug/{name}")
async def describe_agent(workspace: CurrentWorkspace, controller: TheController, name: str) -> dict[str, Any]:
    return await callbacks.agent(workspace, controller, name)


@router.post(_IN_WORKSPACE + "/billing/consumption/")
async def hear_consumption(
    workspace: CurrentWorkspace, controller: TheController, report: callbacks.Consumption
) -> dict[str, Any]:
    return await callbacks.consume(workspace, controller, report)


@router.post(_IN_WORKSPACE + "/context/search/")
async def search_context(
    workspace: CurrentWorkspace, controller: TheController, wanted: context.Search
) -> dict[str, Any]:
    return await context.search(workspace, controller, wanted)


@router.post(_IN_WORKSPACE + "/context/open/")
async def open_context(
    workspace: CurrentWorkspace, controller: TheController, wanted: context.Open
) -> dict[str, Any]:
    return await context.open_document(workspace, controller, wanted)


@router.post(checkpoints.PATH)
async def judge_checkpoint(
    workspace: CurrentWorkspace,
    controller: TheController,
    posted: checkpoints.Posted,
    x_rule_checkpoint_token: Annotated[str, Header()] = "",
) -> dict[str, Any]:
    return await callbacks.checkpoint(workspace, controller, x_rule_checkpoint_token, posted)
