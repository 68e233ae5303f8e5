"""Routes for connecting controllers."""

from casework.core.model.records import Page
from casework.kinds.controllers import service
from casework.kinds.controllers.models import ControllerRecord
from casework.web.api_routing import Paging, api_router, page_of
from casework.web.dependencies import CurrentActor

router = api_router("controllers")


@router.get("/controllers")
async def list_controllers(actor: CurrentActor, paging: Paging) -> Page[ControllerRecord]:
    return page_of(service.listing(actor), paging)


@router.post("/controllers", status_code=201)
async def add_controller(actor: CurrentActor, new: service.NewController) -> ControllerRecord:
    return await service.add(actor, new)


@router.get("/controllers/{controller_id}")
async def get_controller(actor: CurrentActor, controller_id: str) -> ControllerRecord:
    return service.get(actor, controller_id)


@router.post("/controllers/{controller_id}/key")
async def renew_controller_key(actor: CurrentActor, controller_id: str) -> ControllerRecord:
    """Gives its settings with a new key. The old key ends at once."""
    return await service.renew_key(actor, controller_id)


@router.delete("/controllers/{controller_id}", status_code=204)
async def remove_controller(actor: CurrentActor, controller_id: str) -> None:
    await service.remove(actor, controller_id)
