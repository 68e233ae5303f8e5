"""Manage people and API tokens."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.changes.audit import with_old_values
from casework.core.ledger.queries.common import PageRequest, found, moment
from casework.core.model import ids, limits
from casework.core.model.errors import Conflict
from casework.core.model.records import Email, Line, Name, Page
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import OWNER
from casework.features.people import store
from casework.features.people.credentials import new_credential
from casework.features.people.models import PersonRecord, TokenRecord

MissionIds = Annotated[list[Line], Field(max_length=limits.SELECTION)]


class NewPerson(BaseModel):
    model_config = ConfigDict(extra="forbid")

    email: Email
    name: Name | None = None
    role: Role
    mission_ids: MissionIds = []


class OwnEdit(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = None
    notify: bool | None = None


class PersonEdit(OwnEdit):
    role: Role | None = None
    disabled: bool | None = Field(default=None, description="Disabling also revokes all their tokens.")
    mission_ids: MissionIds | None = None


class Invitation(BaseModel):
    person: PersonRecord
    link: str = Field(description="Give it to them. It works once, and is not shown again.")


class NewToken(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    days: Annotated[int, Field(ge=1, le=limits.WAIT_DAYS)] | None = None


class IssuedToken(BaseModel):
    id: str
    token: str = Field(description="It is not shown again.")
    expires_at: datetime | None


async def invite(actor: Actor, new: NewPerson) -> Invitation:
    actor.who.require(Role.ADMIN)
    secret, link = new_credential(actor.workspace, "invitation", ids.new_id(), limits.INVITATION_DAYS)
    columns = {"email": new.email, "name": new.name or new.email.partition("@")[0], "role": new.role}
    audit_entry = actor.audit_entry("person.invite", link.person_id, **new.model_dump(exclude={"name"}))
    await actor.write(audit_entry, store.invite, columns, new.mission_ids, link)
    return await _invitation(actor, link.person_id, secret)


async def new_link(actor: Actor, person_id: str) -> Invitation:
    """Make a new link for a person whose invitation ran out, or who has forgotten their password."""
    if (await get(actor, person_id)).status == "disabled":
        raise Conflict("This account is disabled. Enable it first.")
    secret, link = new_credential(actor.workspace, "invitation", person_id, limits.INVITATION_DAYS)
    await actor.write(actor.audit_entry("person.link", person_id), store.issue, link)
    return await _invitation(actor, person_id, secret)


async def edit(actor: Actor, person_id: str, change: PersonEdit) -> PersonRecord:
    actor.who.require(Role.ADMIN)
    if person_id == actor.who.id and (change.disabled or change.role not in (None, Role.ADMIN)):
        raise Conflict("You would lock yourself out. Have another admin make this change.")
    given = change.model_dump(exclude_none=True)
    columns = {name: value for name, value in given.items() if name != "mission_ids"}
    old = await get(actor, person_id)
    detail = with_old_values(given, old.model_dump() | {"disabled": old.status == "disabled"})
    await actor.write(
        actor.audit_entry("person.edit", person_id, **detail),
        store.edit,
        person_id,
        columns,
        change.mission_ids,
    )
    return await get(actor, person_id)


async def me(actor: Actor) -> PersonRecord:
    if actor.who is OWNER:
        fields = {"id": OWNER.id, "email": OWNER.email, "name": OWNER.name, "role": OWNER.role}
        return PersonRecord.model_validate(fields | {"status": "active", "notify": False, "mission_ids": []})
    return await actor.ledger.read(store.one, actor.who.id)


async def edit_me(actor: Actor, change: OwnEdit) -> PersonRecord:
    if actor.who is OWNER:
        raise Conflict("The owner's token has no account to edit. Invite yourself as an admin to get one.")
    given = change.model_dump(exclude_none=True)
    detail = with_old_values(given, (await me(actor)).model_dump())
    await actor.write(
        actor.audit_entry("person.edit", actor.who.id, **detail), store.edit, actor.who.id, given, None
    )
    return await me(actor)


async def get(actor: Actor, person_id: str) -> PersonRecord:
    actor.who.require(Role.ADMIN)
    return await actor.ledger.read(store.one, person_id)


async def listing(actor: Actor, paging: PageRequest) -> Page[PersonRecord]:
    actor.who.require(Role.ADMIN)
    return await actor.ledger.read(store.many, None, paging)


async def of_mission(actor: Actor, mission_id: str, paging: PageRequest) -> Page[PersonRecord]:
    """Return a mission's members and the admins."""
    await actor.mission(mission_id)
    people = await actor.ledger.read(store.many, mission_id, paging)
    for person in people.items:
        person.mission_ids = list(filter(actor.who.sees, person.mission_ids))
    return people


async def set_member(actor: Actor, mission_id: str, person_id: str, is_member: bool) -> None:
    await actor.mission(mission_id, Role.ADMIN)
    audit_entry = actor.audit_entry("member.add" if is_member else "member.remove", person_id, mission_id)
    await actor.write(audit_entry, store.set_member, mission_id, person_id, is_member)


async def issue_token(actor: Actor, new: NewToken) -> IssuedToken:
    """Make an API token. It acts as its person, with whatever role and missions they have at the time."""
    secret, token = new_credential(actor.workspace, "token", actor.who.id, new.days, new.name)
    if actor.who is OWNER:
        token = token._replace(owner_proof=actor.workspace.owner_proof)
    await actor.write(actor.audit_entry("token.issue", token.id, name=new.name), store.issue, token)
    return IssuedToken(id=token.id, token=secret, expires_at=moment(token.expires_at))


async def tokens(actor: Actor, person_id: str | None, paging: PageRequest) -> Page[TokenRecord]:
    if person_id not in (None, actor.who.id):
        actor.who.require(Role.ADMIN)
    person_id = person_id or actor.who.id
    proof = actor.workspace.owner_proof if person_id == OWNER.id else None
    return await actor.ledger.read(store.tokens, person_id, proof, paging)


async def revoke_token(actor: Actor, token_id: str) -> None:
    token = await actor.ledger.read(store.token, token_id)
    theirs = token is not None and (token.person_id == actor.who.id or actor.can(Role.ADMIN))
    name = found(token if theirs else None, "token", token_id).name
    await actor.write(actor.audit_entry("token.revoke", token_id, name=name), store.revoke, token_id)


async def _invitation(actor: Actor, person_id: str, secret: str) -> Invitation:
    return Invitation(person=await get(actor, person_id), link=f"{actor.workspace.url}/join?key={secret}")
