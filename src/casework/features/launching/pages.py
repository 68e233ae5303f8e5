"""The launch form, and the pages that configure a draft and start it."""

from datetime import UTC, datetime
from typing import Any

from fastapi import Request, Response

from casework.core.model.blocks import Surface
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.records import JobRecord
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.core.workspace.launch import Plan
from casework.features.budgets import service as budgets
from casework.features.launching import service
from casework.features.schedules import service as schedules
from casework.features.screens import service as screens
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import is_editable, job_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.panels import panels_of
from casework.web.rendering import page, redirect_to

router = page_router()


@router.api_route("/missions/{mission_id}/launch/{slug}", methods=GET_AND_POST)
async def launch_page(actor: CurrentActor, request: Request, mission_id: str, slug: str) -> Response:
    mission, agent = await actor.mission(mission_id, Role.OPERATOR), await missions.agent(actor, slug)
    agent.check_can_start()
    surface_context = await actor.surface_context(agent, mission_id)
    about: dict[str, Any] = {
        "trail": trail_to(mission),
        "mission": mission,
        "agent": agent.record(),
        "missing": surface_context.settings.missing,
        "offers_drafts": agent.offers_drafts,
        "is_remote": agent.surface_context is not None,
        "helpers": surface_context.helpers(),
        "estimate": await panels_of(Surface(title="", blocks=surface_context.estimate())),
    }

    async def submit(values: Any, filled: BoundForm) -> Response:
        if helper := filled.text("helper"):
            surface, draft = await surface_context.run_helper(helper, values)
            filled.show(values | draft)
            return await page(actor, "launch.html", filled=filled, panels=await panels_of(surface), **about)
        plan = {"agent": slug, "input": values, "mission_id": mission_id, "title": _title(filled)}
        intent, budget = (
            filled.text("intent"),
            {"limit": filled.text("budget")} if filled.text("budget") else None,
        )
        if intent == "preview":
            panels = await panels_of(await screens.preview(actor, checked(Plan, plan)))
            return await page(actor, "launch.html", filled=filled, panels=panels, **about)
        if intent != "save" and filled.text("when") == "repeat":
            return await _schedule(actor, plan, filled, has_budget=budget is not None)
        start_at = None if intent == "save" else _start_at(filled)
        launch = checked(
            service.Launch, plan | {"draft": intent == "save", "start_at": start_at, "budget": budget}
        )
        # So that a double click starts one job.
        once = (
            f"{clean_title(filled.text('once'))}:{service.digest_of(launch)}" if filled.text("once") else None
        )
        started = await service.create(actor, launch, once, _timing(filled) if launch.draft else None)
        return redirect_to(f"/jobs/{started.id}{'/configure' if launch.draft else ''}")

    form = await surface_context.launch_form()
    return await dialog(actor, request, form.schema, submit, template="launch.html", **about)


@router.api_route("/missions/{mission_id}/launch/{slug}/external", methods=GET_AND_POST)
async def take_in_page(actor: CurrentActor, request: Request, mission_id: str, slug: str) -> Response:
    mission, agent = await actor.mission(mission_id, Role.OPERATOR), await missions.agent(actor, slug)

    async def submit(values: Any, _: BoundForm) -> Response:
        source = {"type": "external", "reference": values.get("reference", "")}
        launch = {"agent": slug, "mission_id": mission_id, "title": values.get("title"), "source": source}
        return redirect_to(f"/jobs/{(await service.create(actor, checked(service.Launch, launch))).id}")

    reference = {"type": "string", "description": "What the agent calls that work."}
    return await dialog(
        actor,
        request,
        schema_of(("reference",), reference=reference, title={"type": "string", "title": "Job title"}),
        submit,
        title=f"Take in a job of {agent.title}",
        intro="For work that was started elsewhere. Casework follows it from here on.",
        button="Take it in",
        back=f"/missions/{mission_id}",
        trail=trail_to(mission),
    )


@router.api_route("/jobs/{job_id}/configure", methods=GET_AND_POST)
async def configure_page(actor: CurrentActor, request: Request, job_id: str) -> Response:
    await actor.find_job("job", job_id, Role.OPERATOR)
    # The input first: if it changes in between, its older revision is refused and nothing is overwritten.
    draft, job = await service.input_of(actor, job_id), await actor.job(job_id)
    if request.method == "GET" and not is_editable(actor, job):
        return redirect_to(f"/jobs/{job_id}")
    about = await job_frame(actor, job, "/configure") | {
        "draft": draft,
        "saved_timing": await service.timing_of(actor, job_id),
    }

    async def submit(values: Any, filled: BoundForm) -> Response:
        await _save(actor, job, values, filled, draft)
        if filled.text("intent") == "preview":
            plan = Plan(agent=job.agent_slug, input=values, mission_id=job.mission_id)
            panels = await panels_of(await screens.preview(actor, plan))
            return await page(actor, "configure.html", filled=filled, panels=panels, **about)
        if filled.text("intent") == "start" and filled.text("when") == "repeat":
            repeated = {
                "agent": job.agent_slug,
                "input": values,
                "mission_id": job.mission_id,
                "title": _title(filled),
            }
            saved = job_id, int(filled.text("revision"))
            has_budget = await budgets.find(actor, f"jobs/{job_id}") is not None
            return await _schedule(actor, repeated, filled, saved, has_budget=has_budget)
        if filled.text("intent") == "start":
            when = {"revision": filled.text("revision"), "start_at": _start_at(filled)}
            await service.start(actor, job_id, checked(service.Start, when))
        return redirect_to(f"/jobs/{job_id}/configure")

    surface_context = await actor.surface_context(
        actor.workspace.registry.find(job.agent_slug), job.mission_id
    )
    return await dialog(
        actor,
        request,
        (await surface_context.launch_form()).schema,
        submit,
        draft.input,
        "configure.html",
        **about,
    )


@router.api_route("/jobs/{job_id}/move", methods=GET_AND_POST)
async def move_page(actor: CurrentActor, request: Request, job_id: str) -> Response:
    await actor.find_job("job", job_id, Role.OPERATOR)
    job, back = await actor.job(job_id), f"/jobs/{job_id}"

    async def submit(_: Any, filled: BoundForm) -> Response:
        await service.start(actor, job_id, checked(service.Start, {"start_at": _start_at(filled)}))
        return redirect_to(back)

    trail = trail_to(await actor.mission(job.mission_id), job)
    return await dialog(
        actor, request, schema_of(), submit, template="move.html", job=job, back=back, trail=trail
    )


@router.get("/jobs/{job_id}/input")
async def input_page(actor: CurrentActor, job_id: str) -> Response:
    frame = await job_frame(actor, await actor.job(job_id), "/input")
    return await page(actor, "input.html", **frame, values=(await service.input_of(actor, job_id)).input)


@router.post("/jobs/{job_id}/start")
async def start_now(actor: CurrentActor, job_id: str) -> Response:
    return _back_to(await service.start(actor, job_id, service.Start()))


@router.post("/jobs/{job_id}/again")
async def again(actor: CurrentActor, job_id: str) -> Response:
    return redirect_to(f"/jobs/{(await service.run_again(actor, job_id)).id}/configure")


async def _save(
    actor: Actor, job: JobRecord, values: Any, filled: BoundForm, latest: service.JobInput
) -> None:
    """Save a draft.

    Afterwards the form has the latest revision, so that sending it again is a choice to overwrite.
    """
    new = {"revision": filled.text("revision"), "input": values, "title": _title(filled)}
    try:
        latest = await service.configure(actor, job.id, checked(service.Configuration, new), _timing(filled))
    except Conflict:
        filled.sent["revision"], filled.sent["overtaken"] = str(latest.revision), "yes"
        raise
    filled.sent["revision"] = str(latest.revision)


def _title(filled: BoundForm) -> str | None:
    return clean_title(filled.text("title")) or None


async def _schedule(
    actor: Actor,
    plan: dict[str, Any],
    filled: BoundForm,
    draft: tuple[str, int] | None = None,
    *,
    has_budget: bool,
) -> Response:
    if has_budget:
        raise Invalid("A schedule takes no budget. Give the mission one for each day or month.")
    timing = {"cron": filled.text("cron"), "timezone": filled.text("timezone") or "UTC"}
    made = await schedules.create(actor, checked(schedules.NewSchedule, plan | timing), draft)
    return redirect_to(f"/missions/{made.mission_id}/schedules")


def _timing(filled: BoundForm) -> service.Timing:
    return {name: clean_title(filled.text(name)) for name in ("when", "start_at", "cron", "timezone")}


def _start_at(filled: BoundForm) -> str | None:
    if filled.text("when") != "later":
        return None
    filled.sent["zone"] = filled.text("timezone") or "UTC"
    try:
        start_at = filled.in_zone(filled.text("start_at"))
    except ValueError:
        raise Invalid("Choose the day and time at which the job starts.") from None
    if datetime.fromisoformat(start_at) < datetime.now(UTC):
        raise Invalid(
            "That start time has passed. Is the job to start at once? Then choose Now, or else a later time."
        )
    return start_at


def _back_to(job: JobRecord) -> Response:
    return redirect_to(f"/jobs/{job.id}")
