"""Lists the groups on the page of people."""

from collections.abc import Mapping
from typing import Any

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.workspace.actor import Actor
from casework.features.groups import service
from casework.web.extensions import PageExtension


class GroupsOnPages(PageExtension):
    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        return (
            {"groups": (await service.listing(actor, FULL_PAGE)).items} if template == "people.html" else {}
        )
