"""Routes for people and their tokens."""

from casework.core.model.records import Page
from casework.features.people import service
from casework.features.people.models import PersonRecord, TokenRecord
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("people")


@router.get("/me")
async def get_me(actor: CurrentActor) -> PersonRecord:
    return await service.me(actor)


@router.patch("/me")
async def edit_me(actor: CurrentActor, change: service.OwnEdit) -> PersonRecord:
    return await service.edit_me(actor, change)


@router.post("/people", status_code=201)
async def invite_person(actor: CurrentActor, new: service.NewPerson) -> service.Invitation:
    return await service.invite(actor, new)


@router.get("/people")
async def list_people(actor: CurrentActor, paging: Paging) -> Page[PersonRecord]:
    return await service.listing(actor, paging)


@router.get("/people/{person_id}")
async def get_person(actor: CurrentActor, person_id: str) -> PersonRecord:
    return await service.get(actor, person_id)


@router.patch("/people/{person_id}")
async def edit_person(actor: CurrentActor, person_id: str, change: service.PersonEdit) -> PersonRecord:
    return await service.edit(actor, person_id, change)


@router.post("/people/{person_id}/link")
async def make_link(actor: CurrentActor, person_id: str) -> service.Invitation:
    """A new link with which they set their password."""
    return await service.new_link(actor, person_id)


@router.get("/missions/{mission_id}/people")
async def list_members(actor: CurrentActor, mission_id: str, paging: Paging) -> Page[PersonRecord]:
    return await service.of_mission(actor, mission_id, paging)


@router.put("/missions/{mission_id}/people/{person_id}", status_code=204)
async def add_member(actor: CurrentActor, mission_id: str, person_id: str) -> None:
    await service.set_member(actor, mission_id, person_id, True)


@router.delete("/missions/{mission_id}/people/{person_id}", status_code=204)
async def remove_member(actor: CurrentActor, mission_id: str, person_id: str) -> None:
    await service.set_member(actor, mission_id, person_id, False)


@router.post("/tokens", status_code=201)
async def issue_token(actor: CurrentActor, new: service.NewToken) -> service.IssuedToken:
    return await service.issue_token(actor, new)


@router.get("/tokens")
async def list_tokens(actor: CurrentActor, paging: Paging, person_id: str | None = None) -> Page[TokenRecord]:
    """Yours, or for an admin anybody's."""
    return await service.tokens(actor, person_id, paging)


@router.delete("/tokens/{token_id}", status_code=204)
async def revoke_token(actor: CurrentActor, token_id: str) -> None:
    await service.revoke_token(actor, token_id)
