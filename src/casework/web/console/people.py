"""The pages of people, of one's own account, and of the audit log."""

from typing import Annotated, Any

from fastapi import Depends, Request, Response

from casework.governance.permissions import OWNER
from casework.ledger.queries.common import FULL_PAGE, Window
from casework.ledger.queries.people import AuditFilter
from casework.model import limits
from casework.model.fields import Schema
from casework.model.people import Role
from casework.operations import missions, people, sessions
from casework.operations.actor import Actor
from casework.runtime.forms import checked
from casework.web.console.dialogs import BOTH, any_of, dialog, one_of, schema_of
from casework.web.console.drawing import go_to, page
from casework.web.console.forms import Filled
from casework.web.console.repeats import page_router, shown_once
from casework.web.given import ClientAddress, TheActor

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
async def people_page(actor: TheActor, after: str | None = None) -> Response:
    everybody = await people.listing(actor, Window(after))
    owner_tokens = await people.tokens(actor, OWNER.id, FULL_PAGE)
    return await page(
        actor,
        "people.html",
        owner_tokens=owner_tokens,
        people=everybody,
        names=await _mission_names(actor),
        section="people",
    )


@router.api_route("/people/invite", methods=BOTH)
async def invite(actor: TheActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)

    async def submit(values: Any, _: Filled) -> Response:
        return await _show_link(actor, request, await people.invite(actor, checked(people.NewPerson, values)))

    schema = schema_of(("email", "role"), email=_TEXT, name=_TEXT, **await _rights(actor))
    return await dialog(
        actor, request, schema, submit, title="Invite a person", button="Make invitation", **_IN_PEOPLE
    )


@router.api_route("/people/{person_id}", methods=BOTH)
async def person_page(actor: TheActor, request: Request, person_id: str) -> Response:
    person = await people.get(actor, person_id)

    async def submit(values: Any, _: Filled) -> Response:
        await people.edit(actor, person_id, checked(people.PersonEdit, {"mission_ids": []} | values))
        return go_to("/people")

    disabled = {"type": "boolean", "description": "Signs them out, and revokes their tokens."}
    schema = schema_of(("name", "role", "disabled"), name=_TEXT, **await _rights(actor), disabled=disabled)
    values = person.model_dump(include={"name", "role", "mission_ids"}) | {
        "disabled": person.status == "disabled"
    }
    about = {"person": person, "tokens": await people.tokens(actor, person_id, FULL_PAGE), **_IN_PEOPLE}
    return await dialog(
        actor, request, schema, submit, values, "person.html", title=person.email, button="Save", **about
    )


@router.post("/people/{person_id}/link")
async def new_link(actor: TheActor, request: Request, person_id: str) -> Response:
    return await _show_link(actor, request, await people.new_link(actor, person_id))


@router.api_route("/account", methods=BOTH)
async def account_page(actor: TheActor, request: Request) -> Response:
    async def submit(values: Any, _: Filled) -> Response:
        await people.edit_me(actor, checked(people.OwnEdit, values))
        return go_to("/account")

    me, tokens = await people.me(actor), await people.tokens(actor, None, FULL_PAGE)
    schema = schema_of(
        ("name", "notify"), name=_TEXT, notify={"type": "boolean", "title": "Email me about questions"}
    )
    about = {"person": me, "tokens": tokens, "is_owner": actor.who is OWNER, "section": "account"}
    return await dialog(
        actor, request, schema, submit, me.model_dump(include={"name", "notify"}), "account.html", **about
    )


@router.api_route("/account/password", methods=BOTH)
async def password_page(actor: TheActor, request: Request, address: ClientAddress) -> Response:
    async def submit(values: Any, _: Filled) -> Response:
        await sessions.change_password(actor, checked(sessions.PasswordChange, values), address)
        return go_to("/account")

    fields = sessions.PasswordChange.model_json_schema()["properties"]
    schema = schema_of(("current", "password"), current=fields["current"], password=fields["password"])
    return await dialog(
        actor, request, schema, submit, title="Change your password", button="Change password", **_IN_ACCOUNT
    )


@router.api_route("/account/tokens", methods=BOTH)
async def new_token(actor: TheActor, request: Request) -> Response:
    async def submit(values: Any, _: Filled) -> Response:
        issued = await people.issue_token(actor, checked(people.NewToken, values))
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
async def revoke(actor: TheActor, token_id: str, back: str = "/account") -> Response:
    await people.revoke_token(actor, token_id)
    return go_to(back)


@router.get("/audit")
async def audit_page(
    me: TheActor, wanted: Annotated[AuditFilter, Depends()], after: str | None = None
) -> Response:
    wanted = AuditFilter(*(text.strip() if text else None for text in wanted))
    entries = await people.audit_log(me, wanted, Window(after), by_words=True)
    about = {"missions": await _mission_names(me), "names": await people.names_in(me, entries.items)}
    return await page(me, "audit.html", entries=entries, wanted=wanted, section="audit", **about)


async def _mission_names(actor: Actor) -> dict[str, str]:
    return {mission.id: mission.name for mission in (await missions.listing(actor, FULL_PAGE)).items}


async def _rights(actor: Actor) -> dict[str, Schema]:
    return {
        "role": one_of({role: role.title() for role in Role}, description=_ROLES),
        "mission_ids": any_of(await _mission_names(actor), title="Missions"),
    }


async def _show_link(actor: Actor, request: Request, invitation: people.Invitation) -> Response:
    shown_once(request, f"/people/{invitation.person.id}")
    intro = (
        f"Send this link to them. It works once, for {limits.INVITATION_DAYS} days, and is not shown again."
    )
    title = f"Link for {invitation.person.email}"
    return await page(actor, "once.html", title=title, intro=intro, secret=invitation.link, **_IN_PEOPLE)
