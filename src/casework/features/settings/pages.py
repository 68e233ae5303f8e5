"""The pages of the workspace's and the agents' settings."""

from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.fields import Schema, form_of
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.notifications import service as notifications
from casework.features.notifications.channel import Channel
from casework.features.settings import service
from casework.features.settings.service import SettingsRecord
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog
from casework.web.extensions import PageExtension
from casework.web.forms import BoundForm
from casework.web.frames import trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/settings")
async def settings_page(actor: CurrentActor) -> Response:
    own, sent = await service.get(actor, None), await notifications.listing(actor, PageRequest(limit=10))
    agents = [(it, await service.get(actor, it.slug)) for it in await missions.agents(actor) if it.settings]
    return await page(
        actor,
        "settings.html",
        own=own,
        agents=agents,
        sent=sent,
        channels=actor.ledger.extensions.all(Channel),
        sections=[
            it.settings_section for it in actor.ledger.extensions.all(PageExtension) if it.settings_section
        ],
        section="settings",
    )


@router.api_route("/settings/workspace", methods=GET_AND_POST)
async def workspace_settings(actor: CurrentActor, request: Request) -> Response:
    return await _edit(actor, request, None, None)


@router.api_route("/settings/agents/{slug}", methods=GET_AND_POST)
async def agent_settings(
    actor: CurrentActor, request: Request, slug: str, mission_id: str | None = None
) -> Response:
    return await _edit(actor, request, slug, mission_id)


async def _edit(actor: Actor, request: Request, slug: str | None, mission_id: str | None) -> Response:
    """Show or save a form of settings.

    The form holds only what is set at this level. A blank field is inherited.
    """
    record, level = await service.get(actor, slug, mission_id), "mission" if mission_id else "workspace"
    own = {name for name, source in record.sources.items() if source == level}
    secrets = {field.name for field in form_of(record.form_schema).children if field.kind == "secret"}
    back = f"/missions/{mission_id}/about" if mission_id else "/settings"

    async def submit(values: Any, filled: BoundForm) -> Response:
        cleared = {name for name in own if name not in secrets or filled.text(f"clear.{name}")}
        await service.change(actor, slug, mission_id, dict.fromkeys(cleared) | values)
        return redirect_to(back)

    return await dialog(
        actor,
        request,
        _with_hints(record, own),
        submit,
        {name: value for name, value in record.values.items() if name in own},
        title=f"Settings of {actor.workspace.registry.find(slug).title}" if slug else "Workspace settings",
        intro="These override the workspace's values, in this mission only." if mission_id else "",
        button="Save settings",
        back=back,
        trail=trail_to(await actor.mission(mission_id)) if mission_id else {"/settings": "Settings"},
        section="" if mission_id else "settings",
    )


def _with_hints(record: SettingsRecord, own: set[str]) -> Schema:
    """Return the schema without defaults, which say instead what a blank field means."""
    properties = {}
    for name, written in record.form_schema["properties"].items():
        hint = "" if written.get("default") in (None, "", []) else f"By default: {written['default']}."
        if name not in own and name in record.sources:
            hint = f"The workspace has {record.values.get(name, 'one')}."
        properties[name] = {key: value for key, value in written.items() if key != "default"}
        properties[name] |= {
            "description": f"{written.get('description', '')} {hint}".strip(),
            "x-saved": name in own,
            "x-optional": True,
        }
        properties[name]["x-needed"] = name in record.form_schema.get("required", ()) and not hint
    return record.form_schema | {"properties": properties, "required": []}
