"""Routes for groups of people."""

from casework.core.model.records import Page
from casework.features.groups import service
from casework.features.groups.models import GroupEdit, GroupRecord
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("people")


@router.get("/groups")
async def list_groups(actor: CurrentActor, paging: Paging) -> Page[GroupRecord]:
    return await service.listing(actor, paging)


@router.put("/groups/{name}")
async def save_group(actor: CurrentActor, name: str, edit: GroupEdit) -> GroupRecord:
    """Make the group, or replace its members."""
    return await service.save(actor, name, edit)


@router.delete("/groups/{name}", status_code=204)
async def delete_group(actor: CurrentActor, name: str) -> None:
    await service.remove(actor, name)
