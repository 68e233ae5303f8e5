"""The pages that a controller describes: a configurator, a reopened question and a workspace binding."""

from typing import Any

from fastapi import Request, Response

from casework.core.model import json_text
from casework.core.model.blocks import Surface
from casework.core.model.errors import Conflict, Unavailable
from casework.core.model.text import clean_title
from casework.kinds.controllers import binding, calls, configuring
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog
from casework.web.forms import BoundForm
from casework.web.frames import job_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.panels import panels_of
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/jobs/{job_id}/configurator")
async def configurator_page(actor: CurrentActor, job_id: str) -> Response:
    frame = await job_frame(actor, await actor.job(job_id), "/configurator")
    try:
        screen = (await configuring.open_for(actor, job_id)).screen
    except Unavailable as error:
        return await page(actor, "configurator.html", 502, **frame, refusal=str(error))
    sections = [(it, await panels_of(Surface(title="", blocks=it.blocks))) for it in screen.sections]
    others = {
        name: it.title
        for name, it in frame["agent"].actions.items()
        if it.mutating and not it.is_listed and it.fits(None, False) and name not in screen.bound
    }
    return await page(actor, "configurator.html", **frame, screen=screen, sections=sections, others=others)


@router.api_route("/jobs/{job_id}/configurator/form", methods=GET_AND_POST)
async def configurator_form(actor: CurrentActor, request: Request, job_id: str, command: str) -> Response:
    opened, job = await configuring.open_for(actor, job_id), await actor.job(job_id)
    chosen, revision = opened.command(command), json_text.dump(opened.screen.revision)
    back = f"/jobs/{job_id}/configurator"

    async def submit(values: Any, filled: BoundForm) -> Response:
        if filled.text("revision") != revision:
            filled.sent["revision"] = ""
            try:
                filled.check_is_current(chosen.saved)
            finally:
                filled.sent["revision"] = revision
            raise Conflict(
                "Somebody has changed the configuration since you opened this. Check it, and try again."
            )
        waiting = await configuring.send(actor, opened, command, values, clean_title(filled.text("once")))
        return redirect_to(f"/cases/{waiting}" if waiting else back)

    return await dialog(
        actor,
        request,
        await opened.schema(command),
        submit,
        chosen.saved,
        title=opened.screen.section_of(command).title,
        intro=chosen.confirmation,
        button=chosen.title,
        revision=revision,
        latest=chosen.saved,
        back=back,
        trail=trail_to(await actor.mission(job.mission_id), job) | {back: "Configure"},
    )


@router.api_route("/steps/{step_id}/reopen", methods=GET_AND_POST)
async def reopen_page(actor: CurrentActor, request: Request, step_id: str) -> Response:
    question = await calls.reopenable(actor, step_id)
    job, back = await actor.job(question.job_id), f"/cases/{question.case_id}"

    async def submit(values: Any, filled: BoundForm) -> Response:
        waiting = await calls.change_answer(actor, step_id, values, clean_title(filled.text("once")))
        return redirect_to(f"/cases/{waiting}" if waiting else back)

    return await dialog(
        actor,
        request,
        question.form_schema,
        submit,
        question.answer,
        title=f"Change the answer: {question.title}",
        intro="The first answer stays in the record. The new one is recorded under the job's actions.",
        button="Send the new answer",
        back=back,
        trail=trail_to(await actor.mission(job.mission_id), job) | {back: question.case_title},
    )


@router.api_route("/settings/agents/{slug}/binding", methods=GET_AND_POST)
async def binding_page(actor: CurrentActor, request: Request, slug: str, create: bool = False) -> Response:
    schema = await binding.binding_form(actor, slug, create=create)

    async def submit(values: Any, _: BoundForm) -> Response:
        await binding.bind(actor, slug, values, create=create)
        return redirect_to(f"/settings/agents/{slug}")

    return await dialog(
        actor,
        request,
        schema,
        submit,
        title=f"Bind this workspace at {actor.workspace.registry.find(slug).title}",
        button="Create and bind" if create else "Bind",
        back=f"/settings/agents/{slug}",
        trail={"/settings": "Settings"},
        section="settings",
    )
