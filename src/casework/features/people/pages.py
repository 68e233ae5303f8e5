"""The pages of people and of one's own account."""

from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import FULL_PAGE, PageRequest
from casework.core.model import limits
from casework.core.model.fields import Schema
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.core.workspace.missions import names_by_id
from casework.core.workspace.principal import OWNER
from casework.features.people import service, sessions
from casework.web.dependencies import ClientAddress, CurrentActor
from casework.web.dialogs import GET_AND_POST, any_of, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router, shown_once
from casework.web.rendering import page, redirect_to

router = page_router()

_TEXT = {"type": "string"}
_ROLES = "A viewer reads. A reviewer also answers. An operator also runs jobs. An admin does all."
_IN_PEOPLE: dict[str, Any] = {"trail": {"/people": "People"}, "back": "/people", "section": "people"}
_IN_ACCOUNT: dict[str, Any] = {
    "trail": {"/account": "Your account"},
    "back": "/account",
    "section": "account",
}


@router.get("/people")
async def people_page(actor: CurrentActor, after: str | None = None) -> Response:
    everybody = await service.listing(actor, PageRequest(after))
    owner_tokens = await service.tokens(actor, OWNER.id, FULL_PAGE)
    return await page(
        actor,
        "people.html",
        owner_tokens=owner_tokens,
        people=everybody,
        names=await names_by_id(actor),
        section="people",
    )


@router.api_route("/people/invite", methods=GET_AND_POST)
async def invite(actor: CurrentActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)

    async def submit(values: Any, _: BoundForm) -> Response:
        return await _show_link(
            actor, request, await service.invite(actor, checked(service.NewPerson, values))
        )

    schema = schema_of(("email", "role"), email=_TEXT, name=_TEXT, **await _rights(actor))
    return await dialog(
        actor, request, schema, submit, title="Invite a person", button="Make invitation", **_IN_PEOPLE
    )


@router.api_route("/people/{person_id}", methods=GET_AND_POST)
async def person_page(actor: CurrentActor, request: Request, person_id: str) -> Response:
    person = await service.get(actor, person_id)

    async def submit(values: Any, _: BoundForm) -> Response:
        await service.edit(actor, person_id, checked(service.PersonEdit, {"mission_ids": []} | values))
        return redirect_to("/people")

    disabled = {"type": "boolean", "description": "Signs them out, and revokes their tokens."}
    schema = schema_of(("name", "role", "disabled"), name=_TEXT, **await _rights(actor), disabled=disabled)
    values = person.model_dump(include={"name", "role", "mission_ids"}) | {
        "disabled": person.status == "disabled"
    }
    about = {"person": person, "tokens": await service.tokens(actor, person_id, FULL_PAGE), **_IN_PEOPLE}
    return await dialog(
        actor, request, schema, submit, values, "person.html", title=person.email, button="Save", **about
    )


@router.post("/people/{person_id}/link")
async def new_link(actor: CurrentActor, request: Request, person_id: str) -> Response:
    return await _show_link(actor, request, await service.new_link(actor, person_id))


@router.api_route("/account", methods=GET_AND_POST)
async def account_page(actor: CurrentActor, request: Request) -> Response:
    async def submit(values: Any, _: BoundForm) -> Response:
        await service.edit_me(actor, checked(service.OwnEdit, values))
        return redirect_to("/account")

    me, tokens = await service.me(actor), await service.tokens(actor, None, FULL_PAGE)
    schema = schema_of(
        ("name", "notify"), name=_TEXT, notify={"type": "boolean", "title": "Email me about questions"}
    )
    about = {"person": me, "tokens": tokens, "is_owner": actor.who is OWNER, "section": "account"}
    return await dialog(
        actor, request, schema, submit, me.model_dump(include={"name", "notify"}), "account.html", **about
    )


@router.api_route("/account/password", methods=GET_AND_POST)
async def password_page(actor: CurrentActor, request: Request, address: ClientAddress) -> Response:
    async def submit(values: Any, _: BoundForm) -> Response:
        await sessions.change_password(actor, checked(sessions.PasswordChange, values), address)
        return redirect_to("/account")

    fields = sessions.PasswordChange.model_json_schema()["properties"]
    schema = schema_of(("current", "password"), current=fields["current"], password=fields["password"])
    return await dialog(
        actor, request, schema, submit, title="Change your password", button="Change password", **_IN_ACCOUNT
    )


@router.api_route("/account/tokens", methods=GET_AND_POST)
async def new_token(actor: CurrentActor, request: Request) -> Response:
    async def submit(values: Any, _: BoundForm) -> Response:
        issued = await service.issue_token(actor, checked(service.NewToken, values))
        shown_once(request, "/account")
        intro = "Send it as a bearer token. It acts as you, and is not shown again."
        return await page(
            actor, "once.html", title="Your new token", intro=intro, secret=issued.token, **_IN_ACCOUNT
        )

    schema = schema_of(("name",), name=_TEXT, days={"type": "integer", "title": "Days until it runs out"})
    return await dialog(
        actor, request, schema, submit, title="New API token", button="Make token", **_IN_ACCOUNT
    )


@router.post("/tokens/{token_id}/revoke")
async def revoke(actor: CurrentActor, token_id: str, back: str = "/account") -> Response:
    await service.revoke_token(actor, token_id)
    return redirect_to(back)


async def _rights(actor: Actor) -> dict[str, Schema]:
    return {
        "role": one_of({role: role.title() for role in Role}, description=_ROLES),
        "mission_ids": any_of(await names_by_id(actor), title="Missions"),
    }


async def _show_link(actor: Actor, request: Request, invitation: service.Invitation) -> Response:
    shown_once(request, f"/people/{invitation.person.id}")
    intro = (
        f"Send this link to them. It works once, for {limits.INVITATION_DAYS} days, and is not shown again."
    )
    title = f"Link for {invitation.person.email}"
    return await page(actor, "once.html", title=title, intro=intro, secret=invitation.link, **_IN_PEOPLE)
