"""Shows on the home page what needs attention."""

from collections.abc import Mapping
from typing import Any

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.alerts import service
from casework.web.extensions import PageExtension


class AlertsOnHomePage(PageExtension):
    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        if template != "missions.html":
            return {}
        alerts = [it for it in (await service.listing(actor, True, FULL_PAGE)).items if not it.dismissed_by]
        return {"alerts": alerts, "mission_names": await missions.names_by_id(actor) if alerts else {}}
