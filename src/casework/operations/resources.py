"""Listing, searching and editing the rows of a mission's resources."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from casework.ledger.changes import resources as changes
from casework.ledger.queries import resources as queries
from casework.ledger.queries.common import Window
from casework.ledger.rows import RowEdit
from casework.model import json_text
from casework.model.errors import FieldError, Invalid, NotFound
from casework.model.people import Role
from casework.model.records import MissionRecord, Page, ResourceRecord, RowRecord
from casework.model.text import suggest
from casework.operations import files, missions
from casework.operations.actor import Actor
from casework.runtime.resources import Shape


class SizedResource(ResourceRecord):
    rows: int


class RowChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    values: dict[str, Any]
    revision: int | None = Field(default=None, description="Refuse if the row is no longer at this one.")


def shapes(actor: Actor, mission: MissionRecord) -> dict[str, Shape[Any]]:
    return {name: it for agent in missions.agents_in(actor, mission) for name, it in agent.resources.items()}


async def shape(actor: Actor, mission_id: str, name: str, role: Role = Role.VIEWER) -> Shape[Any]:
    known = shapes(actor, await actor.mission(mission_id, role))
    if name not in known:
        raise NotFound(f"No agent of this mission has a resource {name!r}. {suggest(name, known)}")
    return known[name]


async def listing(actor: Actor, mission_id: str) -> list[SizedResource]:
    return [
        SizedResource(**dict(it.record()), rows=await actor.ledger.read(queries.size, mission_id, name))
        for name, it in sorted(shapes(actor, await actor.mission(mission_id)).items())
    ]


async def rows(actor: Actor, mission_id: str, name: str, search: str, window: Window) -> Page[RowRecord]:
    await shape(actor, mission_id, name)
    return await actor.ledger.read(queries.many, mission_id, name, search, window)


async def size(actor: Actor, mission_id: str, name: str, search: str) -> int:
    await shape(actor, mission_id, name)
    return await actor.ledger.read(queries.size, mission_id, name, search)


async def row(actor: Actor, mission_id: str, name: str, key: str) -> RowRecord:
    await shape(actor, mission_id, name)
    return await actor.ledger.read(queries.one, mission_id, name, key)


async def save(actor: Actor, mission_id: str, name: str, key: str | None, change: RowChange) -> RowRecord:
    """Write the row `key`, or without one, add a row whose key is not yet taken."""
    found = await shape(actor, mission_id, name, Role.OPERATOR)
    own_key, values = found.store(found.load(change.values))
    if key not in (None, own_key):
        fault = FieldError(found.key, f"The key cannot change from {key!r}. Add a row, and delete this one")
        raise Invalid.listing("The row was not saved", [fault])
    file_ids = await files.named_in(actor, found.form.schema, json_text.dump(values))
    await _edit(
        actor,
        "row.save",
        mission_id,
        name,
        RowEdit(own_key, values, {}),
        0 if key is None else change.revision,
        file_ids,
    )
    return await actor.ledger.read(queries.one, mission_id, name, own_key)


async def delete(actor: Actor, mission_id: str, name: str, key: str) -> None:
    await shape(actor, mission_id, name, Role.OPERATOR)
    await actor.ledger.read(queries.one, mission_id, name, key)
    await _edit(actor, "row.delete", mission_id, name, RowEdit(key, None, None), None, [])


async def _edit(
    actor: Actor,
    action: str,
    mission_id: str,
    name: str,
    edit: RowEdit,
    revision: int | None,
    file_ids: list[str],
) -> None:
    deed = actor.deed(action, name, mission_id, key=edit.key)
    await actor.do(deed, changes.edit_one, mission_id, name, edit, revision, file_ids, actor.who.email)
