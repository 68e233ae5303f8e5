"""Routes for connecting controllers."""

from casework.model.controllers import ControllerRecord
from casework.model.records import Page
from casework.operations import controllers
from casework.web.api.common import Paging, api_router, page_of
from casework.web.given import TheActor

router = api_router("controllers")


@router.get("/controllers")
async def list_controllers(actor: TheActor, window: Paging) -> Page[ControllerRecord]:
    return page_of(controllers.listing(actor), window)


@router.post("/controllers", status_code=201)
async def add_controller(actor: TheActor, new: controllers.NewController) -> ControllerRecord:
    return await controllers.add(actor, new)


@router.get("/controllers/{controller_id}")
async def get_controller(actor: TheActor, controller_id: str) -> ControllerRecord:
    return controllers.get(actor, controller_id)


@router.post("/controllers/{controller_id}/key")
async def renew_controller_key(actor: TheActor, controller_id: str) -> ControllerRecord:
    """Gives its settings with a new key. The old key ends at once."""
    return await controllers.renew_key(actor, controller_id)


@router.delete("/controllers/{controller_id}", status_code=204)
async def remove_controller(actor: TheActor, controller_id: str) -> None:
    await controllers.remove(actor, controller_id)
