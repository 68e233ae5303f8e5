"""The pages of dashboards and actions."""

from collections.abc import Awaitable
from typing import Any

from fastapi import Request, Response

from casework.core.model.blocks import Surface
from casework.core.model.errors import Unavailable
from casework.core.model.text import clean_title
from casework.core.workspace.actor import Actor
from casework.features.screens import actions, service
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import Frame, job_frame, mission_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.panels import panels_of
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/missions/{mission_id}/agents/{slug}/dashboards/{dashboard}")
async def mission_dashboard(
    actor: CurrentActor, request: Request, mission_id: str, slug: str, dashboard: str
) -> Response:
    frame = mission_frame(actor, await actor.mission(mission_id), f"/agents/{slug}/dashboards/{dashboard}")
    return await _dashboard(
        actor, frame, service.dashboard(actor, mission_id, slug, dashboard, None, request.query_params)
    )


@router.get("/jobs/{job_id}/dashboards/{dashboard}")
async def job_dashboard(actor: CurrentActor, request: Request, job_id: str, dashboard: str) -> Response:
    job = await actor.job(job_id)
    frame = await job_frame(actor, job, f"/dashboards/{dashboard}")
    return await _dashboard(
        actor,
        frame,
        service.dashboard(actor, job.mission_id, job.agent_slug, dashboard, job_id, request.query_params),
    )


@router.api_route("/jobs/{job_id}/actions/{action}", methods=GET_AND_POST)
async def job_action(actor: CurrentActor, request: Request, job_id: str, action: str) -> Response:
    return await _action(actor, request, "job", job_id, action)


@router.api_route("/cases/{case_id}/actions/{action}", methods=GET_AND_POST)
async def case_action(actor: CurrentActor, request: Request, case_id: str, action: str) -> Response:
    return await _action(actor, request, "case", case_id, action)


async def _dashboard(actor: Actor, frame: Frame, surface: Awaitable[Surface]) -> Response:
    try:
        drawn = await surface
        return await page(
            actor, "dashboard.html", **frame, panels=await panels_of(drawn), filters=drawn.filters
        )
    except Unavailable as error:
        return await page(actor, "dashboard.html", 502, **frame, refusal=str(error))


async def _action(actor: Actor, request: Request, noun: str, on: str, name: str) -> Response:
    button, back = await actions.button(actor, noun, on, name), f"/{noun}s/{on}"
    action, job = button.action.record(), await actor.job(button.ownership.job_id)
    trail = trail_to(await actor.mission(job.mission_id), job) | {back: button.title}
    about: dict[str, Any] = {"title": action.title, "intro": action.description, "back": back, "trail": trail}
    form, blocks = await button.surface_context.offer(button.action)
    about["button"] = action.title if action.mutating else "Show" if form else None

    async def submit(values: Any, filled: BoundForm) -> Response:
        acted = await actions.act(actor, noun, on, name, values, clean_title(filled.text("once")) or None)
        if acted.surface is None:
            return redirect_to(f"/cases/{acted.case_id}")
        return await page(actor, "dialog.html", filled=filled, panels=await panels_of(acted.surface), **about)

    if about["button"] is None:
        return await submit({}, BoundForm.showing(schema_of()))
    shown: dict[str, Any] = {"panels": await panels_of(Surface(title="", blocks=blocks))} if blocks else {}
    return await dialog(actor, request, form.schema if form else schema_of(), submit, **about, **shown)
