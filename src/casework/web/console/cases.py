"""A case's page, and what can be done to one case or a selection."""

import json
from typing import Any

from fastapi import Request, Response

from casework.ledger.queries.events import open_wait
from casework.ledger.queries.replay import outcome_of
from casework.model import ids
from casework.model.errors import Conflict, Invalid
from casework.model.people import Role
from casework.model.text import clean_title
from casework.operations import cases, events, jobs
from casework.runtime.forms import checked
from casework.web.console.dialogs import BOTH, dialog
from casework.web.console.drawing import go_to, page
from casework.web.console.forms import Filled
from casework.web.console.frames import buttons, trail_to
from casework.web.console.jobs import lane_labels
from casework.web.console.repeats import page_router
from casework.web.console.steps import parts_of
from casework.web.given import TheActor

router = page_router()


@router.get("/cases/{case_id}")
async def case_page(actor: TheActor, case_id: str) -> Response:
    if ids.is_root(case_id):
        return go_to(f"/jobs/{ids.job_of(case_id)}")
    case = await cases.get(actor, case_id)
    job = await actor.job(case.job_id)
    return await page(
        actor,
        "case.html",
        case=case,
        job=job,
        trail=trail_to(await actor.mission(job.mission_id), job),
        lane=lane_labels(actor, job)[case.lane],
        buttons=buttons(actor, job, case.function),
        parts=await parts_of(actor, case.steps),
        warnings=await jobs.warnings_about(actor, case_id),
    )


@router.get("/outputs/{output_id}")
async def open_output(actor: TheActor, output_id: str) -> Response:
    """Fetches one that is still with its agent, and shows it in its case."""
    await cases.content(actor, output_id)
    return go_to(f"/cases/{ids.case_of(output_id)}#output-{output_id}")


@router.post("/jobs/{job_id}/cases")
async def act_on_cases(actor: TheActor, request: Request, job_id: str) -> Response:
    sent = await request.form(max_files=0, max_fields=10_000)
    chosen = {"cause": sent["cause"]} if "cause" in sent else {"case_ids": sent.getlist("case_id")}
    if not any(chosen.values()):
        raise Invalid("No case is selected. Go back and tick the ones that you mean.")
    if sent.get("intent") == "stop":
        await cases.stop(actor, job_id, checked(cases.Chosen, chosen))
    else:
        await cases.retry(actor, job_id, checked(cases.Retry, chosen))
    return go_to(str(sent.get("back", f"/jobs/{job_id}")))


@router.post("/missions/{mission_id}/cases")
async def retry_cause(actor: TheActor, request: Request, mission_id: str) -> Response:
    await cases.retry_in_mission(
        actor, mission_id, clean_title((await request.form(max_files=0)).get("cause"))
    )
    return go_to(f"/missions/{mission_id}/analytics")


@router.api_route("/steps/{step_id}/event", methods=BOTH)
async def event_page(actor: TheActor, request: Request, step_id: str) -> Response:
    """For an event that came by another way, such as the telephone."""
    place = await actor.place("step", step_id, Role.OPERATOR)
    if (wait := await actor.ledger.read(open_wait, step_id)) is None:
        raise Conflict("This step no longer waits for an event. Look at its case.")
    case, job = await actor.ledger.read(outcome_of, ids.case_of(step_id)), await actor.job(place.job_id)
    back, name = f"/cases/{case.id}", wait.name

    async def submit(values: Any, filled: Filled) -> Response:
        once = clean_title(filled.text("once")) or None
        await events.deliver(actor, "case", case.id, events.Event(name=name, data=values), once)
        return go_to(back)

    trail = trail_to(await actor.mission(job.mission_id), job) | {back: case.title}
    return await dialog(
        actor,
        request,
        json.loads(wait.form_schema),
        submit,
        title=f"Enter the event {name}",
        button="Send event",
        back=back,
        trail=trail,
    )
