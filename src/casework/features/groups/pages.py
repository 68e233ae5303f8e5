"""The page on which an admin makes or edits a group."""

from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.runtime.values.forms import checked
from casework.features.groups import service
from casework.features.groups.models import GroupEdit
from casework.features.people import service as people
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, any_of, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import link, redirect_to

router = page_router()


@router.api_route("/groups/edit", methods=GET_AND_POST)
async def group_page(actor: CurrentActor, request: Request, name: str | None = None) -> Response:
    """Edit the group `name`, or without a name make a new one."""
    everybody = (await people.listing(actor, FULL_PAGE)).items
    old = None if name is None else await service.get(actor, name)
    choices = {it: it for it in (old.members if old else ())} | {
        it.email: f"{it.name} ({it.email})" for it in everybody
    }
    members = any_of(choices, description="A member also needs the role and the mission in order to answer.")
    about: dict[str, Any] = {
        "trail": {"/people": "People"},
        "back": "/people",
        "section": "people",
        "button": "Save",
    }

    async def submit(values: Any, filled: BoundForm) -> Response:
        edit = checked(
            GroupEdit, {"members": values.get("members", []), "revision": old.revision if old else 0}
        )
        await service.save(actor, name or values["name"].strip().lower(), edit)
        return redirect_to("/people")

    if old is None:
        hint = {"type": "string", "description": "Agents and rules name the group by this, such as finance."}
        schema = schema_of(("name",), name=hint, members=members)
        return await dialog(actor, request, schema, submit, title="New group", **about)
    about["removal"] = {"action": link("/groups/delete", name=name), "label": "Delete group"}
    return await dialog(
        actor,
        request,
        schema_of((), members=members),
        submit,
        {"members": old.members},
        title=old.name,
        **about,
    )


@router.post("/groups/delete")
async def remove(actor: CurrentActor, name: str) -> Response:
    await service.remove(actor, name)
    return redirect_to("/people")
