"""Let admins manage groups."""

import re

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import Invalid
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.groups import store
from casework.features.groups.models import GROUP_NAME, GroupEdit, GroupRecord


async def listing(actor: Actor, paging: PageRequest) -> Page[GroupRecord]:
    actor.who.require(Role.ADMIN)
    return await actor.ledger.read(store.many, paging)


async def get(actor: Actor, name: str) -> GroupRecord:
    actor.who.require(Role.ADMIN)
    return await actor.ledger.read(store.one, name)


async def save(actor: Actor, name: str, edit: GroupEdit) -> GroupRecord:
    """Make a group, or replace its members. The change holds at once, also for questions that are open."""
    actor.who.require(Role.ADMIN)
    if not re.fullmatch(GROUP_NAME, name) or name == "owner":
        why = "Use up to 64 lower-case letters, digits, - and _. The name owner is taken"
        raise Invalid.at("The group is not valid", [(["name"], why)])
    return await actor.write(
        actor.audit_entry("group.save", name, members=edit.members), store.save, name, edit
    )


async def remove(actor: Actor, name: str) -> None:
    actor.who.require(Role.ADMIN)
    await actor.write(actor.audit_entry("group.delete", name), store.remove, name)
