"""Shows the number of open questions in the navigation of every page."""

from collections.abc import Mapping
from typing import Any

from casework.ledger.queries.questions import InboxFilter
from casework.operations import inbox
from casework.operations.actor import Actor
from casework.web.extensions import PageExtension


class InboxBadge(PageExtension):
    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        return {"waiting": await inbox.size(actor, InboxFilter())}
