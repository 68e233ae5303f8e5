"""Listing, searching and editing the rows of a mission's resources, whoever keeps them."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from casework.ledger.queries.common import Window
from casework.model.errors import NotFound
from casework.model.people import Role
from casework.model.records import Page, ResourceRecord, RowRecord
from casework.model.text import suggest
from casework.operations import missions
from casework.operations.actor import Actor
from casework.operations.row_stores import InLedger, Store, StoreKind
from casework.runtime.resources import Shape


class SizedResource(ResourceRecord):
    rows: int | None = Field(description="Null if a controller keeps them.")


class RowChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    values: dict[str, Any]
    revision: int | None = Field(default=None, description="Refuse if the row is no longer at this one.")


async def store(actor: Actor, mission_id: str, name: str, role: Role = Role.VIEWER) -> Store:
    known = missions.resources_in(actor, await actor.mission(mission_id, role))
    if name not in known:
        raise NotFound(f"No agent of this mission has a resource {name!r}. {suggest(name, known)}")
    return _store_of(actor, mission_id, known[name])


async def listing(actor: Actor, mission_id: str) -> list[SizedResource]:
    return [
        SizedResource(**dict(it.record()), rows=await _store_of(actor, mission_id, it).known_size())
        for _, it in sorted(missions.resources_in(actor, await actor.mission(mission_id)).items())
    ]


async def rows(actor: Actor, mission_id: str, name: str, search: str, window: Window) -> Page[RowRecord]:
    return await (await store(actor, mission_id, name)).page(search, window)


async def row(actor: Actor, mission_id: str, name: str, key: str) -> RowRecord:
    return await (await store(actor, mission_id, name)).one(key)


async def save(actor: Actor, mission_id: str, name: str, key: str | None, change: RowChange) -> RowRecord:
    """Write the row `key`, or without one, add a row whose key is not yet taken."""
    return await (await store(actor, mission_id, name, Role.OPERATOR)).save(
        key, change.values, change.revision
    )


async def delete(actor: Actor, mission_id: str, name: str, key: str) -> None:
    await (await store(actor, mission_id, name, Role.OPERATOR)).delete(key)


def _store_of(actor: Actor, mission_id: str, shape: Shape[Any]) -> Store:
    kinds = actor.ledger.extensions.all(StoreKind)
    store = next((it.store for it in kinds if isinstance(shape, it.shape)), InLedger)
    return store(actor, mission_id, shape)
