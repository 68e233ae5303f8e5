"""Find out who is asking, and sign in and out. Each way in gives a session's secret."""

import hmac

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from casework.core.ledger.changes import audit
from casework.core.model import limits
from casework.core.model.errors import FieldError, Invalid, Unidentified
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import OWNER, Principal
from casework.core.workspace.workspace import Workspace
from casework.features.people import store
from casework.features.people.credentials import Password, digest, hash_password, is_password, new_credential
from casework.features.people.models import PersonRecord
from casework.features.people.tables import Credential
from casework.features.people.throttle import Throttle


class NewPassword(BaseModel):
    model_config = ConfigDict(extra="forbid")

    password: Password = Field(title="New password", description="At least 10 characters.")


class PasswordChange(NewPassword):
    current: SecretStr = Field(title="Current password")


async def by_token(workspace: Workspace, token: str) -> Actor | None:
    if _is_owners(workspace, token):
        return Actor(workspace, OWNER)
    if (held := await _holder(workspace, "token", token)) is None:
        return None
    credential, person = held
    if person is None and credential.owner_proof not in (None, workspace.owner_proof):
        return None
    return Actor(workspace, principal_of(person) if person else OWNER)


async def bind_owner_tokens(workspace: Workspace) -> None:
    """Call this as a web server starts, so that a new workspace token ends the owner's API tokens."""
    if await workspace.ledger.read(store.has_unbound_tokens, OWNER.id):
        await workspace.ledger.write(store.bind_owner_tokens, OWNER.id, workspace.owner_proof)


async def by_session(workspace: Workspace, secret: str) -> Actor | None:
    if (held := await _holder(workspace, "session", secret)) is None:
        return None
    session, person = held
    if person is None and session.name != _seal_of_owner(workspace, secret):
        return None
    return Actor(workspace, principal_of(person) if person else OWNER, session.id)


async def sign_in_as_owner(workspace: Workspace, token: str, address: str) -> str:
    with workspace.service(Throttle).attempt(address):
        if not _is_owners(workspace, token):
            raise Unidentified("That is not this workspace's token.")
    secret, session = new_credential(workspace, "session", OWNER.id, limits.SESSION_DAYS)
    actor, session = Actor(workspace, OWNER), session._replace(name=_seal_of_owner(workspace, secret))
    await actor.write(actor.audit_entry("session.start", OWNER.id, by="token"), store.issue, session)
    return secret


async def sign_in(workspace: Workspace, email: str, password: str, address: str) -> str:
    email = clean_title(email).lower()
    account = await workspace.ledger.read(store.account, email)
    with workspace.service(Throttle).attempt(address, _guessed_password(email, account)):
        right = await is_password(password, account.password_hash if account else None)
        if account is None or not right or account.person.status == "disabled":
            if account is not None:
                audit_entry = audit.AuditEntry(
                    email, "session.refuse", account.person.id, None, {"address": address}
                )
                await workspace.ledger.write(audit.record, audit_entry)
            raise Unidentified("That email address and password do not match an account.")
    secret, session, actor = _new_session(workspace, account.person)
    await actor.write(actor.audit_entry("session.start", actor.who.id, by="password"), store.issue, session)
    return secret


async def sign_in_from_provider(workspace: Workspace, identity: str, verified_email: str) -> str:
    """Sign in a person whom the OpenID provider has identified.

    The address finds the account only the first time. From then on the identity has to match.
    """
    account = await workspace.ledger.read(store.account, verified_email.lower(), identity)
    if account is None or account.person.status == "disabled" or account.identity not in (None, identity):
        who = verified_email or "somebody without a verified email address"
        raise Unidentified(f"There is no account here for {who}. Ask an admin to invite you.")
    secret, session, actor = _new_session(workspace, account.person)
    await actor.write(
        actor.audit_entry("session.start", actor.who.id, by="OpenID"), store.link, identity, session
    )
    return secret


async def invited(workspace: Workspace, link: str, address: str) -> tuple[Credential, PersonRecord]:
    with workspace.service(Throttle).attempt(address):
        held = await _holder(workspace, "invitation", link)
        if held is None or held[1] is None:
            raise Unidentified("This link has been used or has run out. Ask an admin for a new one.")
    return held[0], held[1]


async def accept_invitation(workspace: Workspace, link: str, password: str, address: str) -> str:
    invitation, person = await invited(workspace, link, address)
    secret, session, actor = _new_session(workspace, person)
    hashed = await hash_password(checked(NewPassword, {"password": password}).password.get_secret_value())
    await actor.write(
        actor.audit_entry("person.join", person.id), store.accept, invitation.id, hashed, session
    )
    return secret


async def change_password(actor: Actor, change: PasswordChange, address: str) -> None:
    account = await actor.ledger.read(store.account, actor.who.email)
    if account is None or account.password_hash is None:
        raise Invalid("You do not sign in with a password. To get one, ask an admin for a link.")
    with actor.workspace.service(Throttle).attempt(address, _guessed_password(actor.who.email, account)):
        if not await is_password(change.current.get_secret_value(), account.password_hash):
            raise Invalid.listing("Nothing was changed", [FieldError("current", "This is not your password")])
    audit_entry, hashed = (
        actor.audit_entry("person.password", actor.who.id),
        await hash_password(change.password.get_secret_value()),
    )
    await actor.write(audit_entry, store.set_password, actor.who.id, hashed, actor.session_id)


async def sign_out(actor: Actor) -> None:
    if actor.session_id is not None:
        await actor.write(actor.audit_entry("session.end", actor.who.id), store.revoke, actor.session_id)


def principal_of(person: PersonRecord) -> Principal:
    missions = None if person.role == Role.ADMIN else frozenset(person.mission_ids)
    return Principal(person.id, person.email, person.name, person.role, missions)


def _guessed_password(email: str, account: store.Account | None) -> str:
    """Name what failed attempts count against. A new password starts the count again, in every process."""
    return f"{email} {digest((account and account.password_hash) or '')}"


def _new_session(workspace: Workspace, person: PersonRecord) -> tuple[str, Credential, Actor]:
    secret, session = new_credential(workspace, "session", person.id, limits.SESSION_DAYS)
    return secret, session, Actor(workspace, principal_of(person))


async def _holder(
    workspace: Workspace, kind: str, secret: str
) -> tuple[Credential, PersonRecord | None] | None:
    if not secret or (held := await workspace.ledger.read(store.holder, digest(secret))) is None:
        return None
    credential, person = held
    expired = credential.expires_at is not None and credential.expires_at < workspace.ledger.clock.now()
    present = credential.person_id == OWNER.id if person is None else person.status != "disabled"
    return held if credential.kind == kind and present and not expired else None


def _is_owners(workspace: Workspace, token: str) -> bool:
    return bool(token) and hmac.compare_digest(digest(token.strip()), digest(workspace.owner_token))


def _seal_of_owner(workspace: Workspace, secret: str) -> str:
    """Return a value that ties the owner's session to the workspace's token, so that a new token ends the
    session.
    """
    return digest(f"{secret} {workspace.owner_token}")
