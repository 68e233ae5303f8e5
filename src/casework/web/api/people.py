"""Routes for people, tokens and the audit log."""

from typing import Annotated

from fastapi import Depends

from casework.ledger.queries.people import AuditFilter
from casework.model.people import AuditRecord, PersonRecord, TokenRecord
from casework.model.records import Page
from casework.operations import people
from casework.web.api.common import Paging, api_router
from casework.web.given import TheActor

router = api_router("people")


@router.get("/me")
async def get_me(actor: TheActor) -> PersonRecord:
    return await people.me(actor)


@router.patch("/me")
async def edit_me(actor: TheActor, change: people.OwnEdit) -> PersonRecord:
    return await people.edit_me(actor, change)


@router.post("/people", status_code=201)
async def invite_person(actor: TheActor, new: people.NewPerson) -> people.Invitation:
    return await people.invite(actor, new)


@router.get("/people")
async def list_people(actor: TheActor, window: Paging) -> Page[PersonRecord]:
    return await people.listing(actor, window)


@router.get("/people/{person_id}")
async def get_person(actor: TheActor, person_id: str) -> PersonRecord:
    return await people.get(actor, person_id)


@router.patch("/people/{person_id}")
async def edit_person(actor: TheActor, person_id: str, change: people.PersonEdit) -> PersonRecord:
    return await people.edit(actor, person_id, change)


@router.post("/people/{person_id}/link")
async def make_link(actor: TheActor, person_id: str) -> people.Invitation:
    """A new link with which they set their password."""
    return await people.new_link(actor, person_id)


@router.get("/missions/{mission_id}/people")
async def list_members(actor: TheActor, mission_id: str, window: Paging) -> Page[PersonRecord]:
    return await people.of_mission(actor, mission_id, window)


@router.put("/missions/{mission_id}/people/{person_id}", status_code=204)
async def add_member(actor: TheActor, mission_id: str, person_id: str) -> None:
    await people.set_member(actor, mission_id, person_id, True)


@router.delete("/missions/{mission_id}/people/{person_id}", status_code=204)
async def remove_member(actor: TheActor, mission_id: str, person_id: str) -> None:
    await people.set_member(actor, mission_id, person_id, False)


@router.post("/tokens", status_code=201)
async def issue_token(actor: TheActor, new: people.NewToken) -> people.IssuedToken:
    return await people.issue_token(actor, new)


@router.get("/tokens")
async def list_tokens(actor: TheActor, window: Paging, person_id: str | None = None) -> Page[TokenRecord]:
    """Yours, or for an admin anybody's."""
    return await people.tokens(actor, person_id, window)


@router.delete("/tokens/{token_id}", status_code=204)
async def revoke_token(actor: TheActor, token_id: str) -> None:
    await people.revoke_token(actor, token_id)


@router.get("/audit")
async def list_audit(
    me: TheActor, window: Paging, wanted: Annotated[AuditFilter, Depends()]
) -> Page[AuditRecord]:
    """Newest first."""
    return await people.audit_log(me, wanted, window)
