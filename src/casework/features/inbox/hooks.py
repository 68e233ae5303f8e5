"""Shows the number of open questions in the navigation of every page."""

from collections.abc import Mapping
from typing import Any

from casework.core.workspace.actor import Actor
from casework.features.inbox import service
from casework.features.inbox.store import InboxFilter
from casework.web.extensions import PageExtension


class InboxBadge(PageExtension):
    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        return {"waiting": await service.size(actor, InboxFilter())}
