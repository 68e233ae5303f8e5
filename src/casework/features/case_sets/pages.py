"""The page on which an operator pins cases, and the fields by which cases are chosen."""

import re
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response

from casework.core.model.errors import Conflict, FieldError, Invalid
from casework.core.model.fields import Schema
from casework.core.model.roles import Role
from casework.core.model.text import SLUG
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.features.case_sets import service
from casework.features.case_sets.models import CaseChoice
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import redirect_to

router = page_router()


def choice_fields(agents: Mapping[str, str]) -> dict[str, Schema]:
    """Return the fields of a `CaseChoice`. `agents` has the title of each agent that may be chosen."""
    return {
        "agent": one_of(agents),
        "since": {"type": "string", "format": "date", "title": "Cases from"},
        "until": {"type": "string", "format": "date", "title": "Cases before"},
        "search": {"type": "string", "title": "With the words", "description": "In their title or metadata."},
        "corrected": {"type": "boolean", "default": False, "title": "Only those that people corrected"},
        "limit": {"type": "integer", "title": "At most", "description": "The latest ones are taken."},
    }


@router.api_route("/missions/{mission_id}/case-sets/new", methods=GET_AND_POST)
async def pin_page(actor: CurrentActor, request: Request, mission_id: str) -> Response:
    mission, back = await actor.mission(mission_id, Role.OPERATOR), f"/missions/{mission_id}/quality"

    async def submit(values: Any, _: BoundForm) -> Response:
        if not re.fullmatch(SLUG, name := values.pop("name", "").strip()):
            raise Invalid.listing(
                "The set was not pinned", [FieldError("name", "Use 1 to 64 letters, digits, _ or -.")]
            )
        if any(it.name == name for it in await service.listing(actor, mission_id)):
            raise Conflict(
                f"There is a set called {name!r} already. Choose another `name`, or unpin that one."
            )
        await service.pin(actor, mission_id, name, checked(CaseChoice, values))
        return redirect_to(f"{back}#sets")

    agents = {it.slug: it.title for it in missions.agents_in(actor, mission) if not it.chats}
    schema = schema_of(("name", "agent"), name={"type": "string"}, **choice_fields(agents))
    intro = "The cases that meet this now stay together under a name, and their jobs are kept."
    trail = trail_to(mission) | {back: "Quality"}
    return await dialog(
        actor,
        request,
        schema,
        submit,
        title="Pin cases",
        intro=intro,
        button="Pin cases",
        trail=trail,
        back=back,
    )


@router.post("/missions/{mission_id}/case-sets/{name}/delete")
async def unpin(actor: CurrentActor, mission_id: str, name: str) -> Response:
    await service.unpin(actor, mission_id, name)
    return redirect_to(f"/missions/{mission_id}/quality")
