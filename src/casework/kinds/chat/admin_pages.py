"""The pages on which admins define chat agents, and limit their workers."""

from typing import Any

from fastapi import Request, Response
from pydantic import create_model

from casework.core.model.errors import Conflict
from casework.core.model.fields import Schema
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.kinds.chat import admin, grants
from casework.kinds.chat.models import ChatName, ChatSettings, Governance
from casework.kinds.workflows.published import WorkflowStore
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, any_of, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.rendering import redirect_to

router = page_router()

_IN_SETTINGS: dict[str, Any] = {
    "button": "Save",
    "back": "/settings",
    "trail": {"/settings": "Settings"},
    "section": "settings",
}
_Named = create_model("Named", name=(ChatName, ...))


@router.api_route("/settings/chat", methods=GET_AND_POST)
async def agent_page(actor: CurrentActor, request: Request, name: str | None = None) -> Response:
    """Edit the chat agent `name`, or without a name define a new one."""
    known, old = admin.listing(actor), admin.get(actor, name).settings if name else ChatSettings()

    async def submit(values: Any, _: BoundForm) -> Response:
        new = name or dict(checked(_Named, {"name": values.pop("name", "")}))["name"]
        if name is None and new in known:
            raise Conflict(f"There is a chat agent {new!r} already. Choose another name.")
        await admin.save(actor, new, checked(ChatSettings, values))
        return redirect_to("/settings")

    removal = {"action": f"/settings/chat/{name}/delete", "label": "Delete agent"} if name else None
    form, values = _form(actor, old, is_new=name is None), old.model_dump(exclude_none=True)
    return await dialog(
        actor, request, form, submit, values, title=name or "New chat agent", removal=removal, **_IN_SETTINGS
    )


@router.post("/settings/chat/{name}/delete")
async def delete(actor: CurrentActor, name: str) -> Response:
    await admin.delete(actor, name)
    return redirect_to("/settings")


@router.api_route("/settings/governance", methods=GET_AND_POST)
async def governance_page(actor: CurrentActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)

    async def submit(values: Any, _: BoundForm) -> Response:
        await admin.govern(actor, checked(Governance, values))
        return redirect_to("/settings")

    about = "In the whole workspace. Any more wait for a slot, within the time of their turn."
    form = schema_of(
        ("agent_jobs",), agent_jobs={"type": "integer", "title": "Workers at once", "description": about}
    )
    values = (await admin.governance(actor)).model_dump()
    return await dialog(actor, request, form, submit, values, title="Workers", **_IN_SETTINGS)


def _form(actor: Actor, old: ChatSettings, *, is_new: bool) -> Schema:
    environment = actor.workspace.service(WorkflowStore).environment
    choices = {
        "tools": (grants.givable(environment.catalog), "It can always list and read its thread's files."),
        "integrations": (grants.integrations(environment.catalog), "Each with all its tools."),
        "skills": (
            list(environment.catalog.skills),
            "It reads these, and gives them to workers as methodologies.",
        ),
        "workflows": (list(environment.workflows), "It can start these. Its workers cannot."),
    }
    lists = {
        field: any_of({it: it for it in names}, description=about)
        for field, (known, about) in choices.items()
        if (names := [*known, *getattr(old, field)])
    }
    return schema_of(
        ("name",) * is_new,
        **{"name": {"type": "string", "description": "Letters, digits, _ or -."}} if is_new else {},
        title={"type": "string"},
        description={"type": "string", "description": "For the people who choose it."},
        model={
            "type": "string",
            "description": "Such as anthropic:claude-sonnet-4-6. By default, the project's.",
        },
        instructions={"type": "string", "format": "long-text"},
        **lists,
        turn_seconds={
            "type": "number",
            "title": "Seconds for a turn",
            "description": "Its workers' time is part of this.",
        },
        context_tokens={
            "type": "integer",
            "description": "What the model takes. A thread is summed up before that.",
        },
        max_tokens={"type": "integer", "description": "For each reply. By default, the provider's."},
        thinking=one_of({it: it.title() for it in ("low", "medium", "high")}),
    )
