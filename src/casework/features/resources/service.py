"""List, search and edit the rows of a mission's resources, whoever keeps them."""

from itertools import chain
from typing import IO, Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import NotFound
from casework.core.model.records import Page, ResourceRecord, RowRecord
from casework.core.model.roles import Role
from casework.core.model.text import suggest
from casework.core.runtime.project.resource_schema import ResourceSchema
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.resources.row_stores import LedgerRowStore, RowStore, RowStoreKind
from casework.spreadsheets.export import Export, export
from casework.spreadsheets.writing import Format, write_table


class SizedResource(ResourceRecord):
    rows: int | None = Field(description="Null if a controller keeps them.")


class RowChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    values: dict[str, Any]
    revision: int | None = Field(default=None, description="Refuse if the row is no longer at this one.")


async def store(actor: Actor, mission_id: str, name: str, role: Role = Role.VIEWER) -> RowStore:
    known = missions.resources_in(actor, await actor.mission(mission_id, role))
    if name not in known:
        raise NotFound(f"No agent of this mission has a resource {name!r}. {suggest(name, known)}")
    return _store_of(actor, mission_id, known[name])


async def listing(actor: Actor, mission_id: str) -> list[SizedResource]:
    return [
        SizedResource(**dict(it.record()), rows=await _store_of(actor, mission_id, it).known_size())
        for _, it in sorted(missions.resources_in(actor, await actor.mission(mission_id)).items())
    ]


async def rows(actor: Actor, mission_id: str, name: str, search: str, paging: PageRequest) -> Page[RowRecord]:
    return await (await store(actor, mission_id, name)).page(search, paging)


async def row(actor: Actor, mission_id: str, name: str, key: str) -> RowRecord:
    return await (await store(actor, mission_id, name)).one(key)


async def save(actor: Actor, mission_id: str, name: str, key: str | None, change: RowChange) -> RowRecord:
    """Write the row `key`, or without one, add a row whose key is not yet taken."""
    return await (await store(actor, mission_id, name, Role.OPERATOR)).save(
        key, change.values, change.revision
    )


async def delete(actor: Actor, mission_id: str, name: str, key: str) -> None:
    await (await store(actor, mission_id, name, Role.OPERATOR)).delete(key)


async def export_rows(actor: Actor, mission_id: str, name: str, format: Format, search: str) -> Export:
    headings, stored = await (await store(actor, mission_id, name)).everything(search)

    def write(file: IO[bytes]) -> None:
        rows = ([row.get(heading) for heading in headings] for row in stored)
        write_table(file, format, chain([headings], rows))

    return await export(name, format, write)


def _store_of(actor: Actor, mission_id: str, shape: ResourceSchema[Any]) -> RowStore:
    kinds = actor.ledger.extensions.all(RowStoreKind)
    store = next((it.store for it in kinds if isinstance(shape, it.shape)), LedgerRowStore)
    return store(actor, mission_id, shape)
