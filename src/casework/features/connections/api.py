"""Routes for connections. No answer has a secret in it."""

from casework.core.model.records import Page
from casework.features.connections import service
from casework.features.connections.models import Connection, ConnectionRecord
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("settings")


@router.get("/connections")
async def list_connections(actor: CurrentActor) -> Page[ConnectionRecord]:
    return Page(items=await service.listing(actor), next=None)


@router.put("/connections/{name}")
async def save_connection(actor: CurrentActor, name: str, connection: Connection) -> ConnectionRecord:
    """Make the connection, or replace it."""
    return await service.save(actor, name, connection)


@router.delete("/connections/{name}", status_code=204)
async def delete_connection(actor: CurrentActor, name: str) -> None:
    await service.remove(actor, name)
