"""Let admins read the notifications that were sent."""

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.notifications import store
from casework.features.notifications.models import NotificationRecord


async def listing(actor: Actor, paging: PageRequest) -> Page[NotificationRecord]:
    actor.who.require(Role.ADMIN)
    return await actor.ledger.read(store.listing, paging)
