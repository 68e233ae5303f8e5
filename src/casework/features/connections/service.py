"""Let admins manage connections, and sign them in."""

import asyncio
import contextlib
import hmac
import re
from collections.abc import Mapping

from casework.core.model.errors import Conflict, Invalid, NotFound, SetupError
from casework.core.model.roles import Role
from casework.core.model.text import clean
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.project.connection_settings import CONNECTION_NAME, CREDENTIALS
from casework.core.runtime.project.project_file import NAME
from casework.core.workspace.actor import Actor
from casework.features.connections import lookup, store
from casework.features.connections.models import SECRETS, Connection, ConnectionRecord
from casework.features.connections.oauth import OAuth

_ADDRESSES = ("base_url", "token_url")
_NOT_VALID = "The connection is not valid"


async def listing(actor: Actor) -> list[ConnectionRecord]:
    records = []
    for name in await asyncio.to_thread(lookup.names_in, _scope(actor)):
        with contextlib.suppress(NotFound):
            records.append(await get(actor, name))
    return records


async def get(actor: Actor, name: str) -> ConnectionRecord:
    return await _record_of(await _oauth(actor, name))


async def _record_of(oauth: OAuth) -> ConnectionRecord:
    scope, name, connection = oauth.scope, oauth.name, oauth.connection
    problem = lookup.why_incomplete(scope, name, connection)
    can_connect = connection.auth == "oauth2" and connection.authorize_url is not None and problem is None
    return ConnectionRecord(
        **connection.model_dump(exclude=set(SECRETS)),
        name=name,
        origin="project" if name in scope.settings.connections else "console",
        problem="It is not signed in yet." if can_connect and await oauth.stored() is None else problem,
        can_connect=can_connect,
    )


async def save(actor: Actor, name: str, new: Connection) -> ConnectionRecord:
    scope = _scope_to_change(actor, name)
    if not re.fullmatch(CONNECTION_NAME, name):
        raise Invalid.at(_NOT_VALID, [(["name"], "Use up to 64 lower-case letters, digits, - and _")])
    old = await actor.ledger.read(store.connection, scope.vault, name)
    keeps_secrets = old is not None and all(getattr(old, it) == getattr(new, it) for it in _ADDRESSES)
    for secret in SECRETS:
        value = getattr(new, secret) or (getattr(old, secret) if keeps_secrets else None)
        setattr(new, secret, value if secret in CREDENTIALS[new.auth] else None)
    if lacking := new.lacking():
        why = "This way to sign in needs it. A secret must be entered again when an address changes"
        raise Invalid.at(_NOT_VALID, [([it], why) for it in lacking])
    await _check_addresses(scope, new)
    audit_entry = actor.audit_entry("connection.save", name, base_url=new.base_url, auth=new.auth)
    await actor.write(audit_entry, store.save, scope.vault, name, new)
    return await get(actor, name)


async def remove(actor: Actor, name: str) -> None:
    await asyncio.to_thread(lookup.find, _scope_to_change(actor, name), name)
    await actor.write(
        actor.audit_entry("connection.delete", name), store.remove, name, "(connections)", "(tokens)"
    )


def callback_of(actor: Actor) -> str:
    return f"{actor.workspace.url}/connections/callback"


async def begin_sign_in(actor: Actor, name: str) -> tuple[str, dict[str, str]]:
    """Return where to send the admin's browser, and what it must bring back."""
    oauth = await _oauth(actor, name)
    if not (record := await _record_of(oauth)).can_connect:
        raise Conflict(record.problem or f"The connection {name!r} has no authorize_url to sign in at.")
    url, kept = await oauth.begin(callback_of(actor))
    return url, kept | {"name": name}


async def finish_sign_in(actor: Actor, answer: Mapping[str, str], kept: Mapping[str, str]) -> None:
    actor.who.require(Role.ADMIN)
    if not kept or not hmac.compare_digest(answer.get("state", "").encode(), kept["state"].encode()):
        raise Conflict("This sign-in began in another browser, or too long ago. Press Connect again.")
    if "code" not in answer:
        raise Conflict(
            f"The service did not sign you in: {clean(answer.get('error', 'it gave no code'), 200)}."
        )
    if (oauth := await _oauth(actor, name := kept["name"])).connection.grant_id() != kept["grant_id"]:
        raise Conflict("The connection was changed while you signed in. Press Connect again.")
    try:
        token = await oauth.exchange(answer["code"], kept["verifier"], callback_of(actor))
    except (SetupError, ConnectionError) as error:
        raise Conflict(str(error)) from None
    await actor.write(
        actor.audit_entry("connection.connect", name), store.save_token, oauth.scope.vault, name, token
    )


def _scope(actor: Actor) -> ConnectionScope:
    actor.who.require(Role.ADMIN)
    return ConnectionScope(actor.ledger, actor.workspace.vault, actor.workspace.registry.settings)


def _scope_to_change(actor: Actor, name: str) -> ConnectionScope:
    if name in (scope := _scope(actor)).settings.connections:
        raise Conflict(f"The connection {name!r} is defined in {NAME}. Change it there.")
    return scope


async def _oauth(actor: Actor, name: str) -> OAuth:
    return OAuth(scope := _scope(actor), name, await asyncio.to_thread(lookup.find, scope, name))


async def _check_addresses(scope: ConnectionScope, new: Connection) -> None:
    """Refuse a private address that the project's file does not allow, as `http.request` does."""
    import httpx2

    from casework.tools.network import addresses_of

    allowed = scope.settings.http.model_copy(
        update={"allowed_hosts": [*scope.settings.http.allowed_hosts, "*"]}
    )
    for field in (it for it in _ADDRESSES if getattr(new, it)):
        try:
            await addresses_of(allowed, httpx2.URL(getattr(new, field)))
        except (ToolFailed, httpx2.InvalidURL) as error:
            raise Invalid.at(_NOT_VALID, [([field], str(error).rstrip("."))]) from None
