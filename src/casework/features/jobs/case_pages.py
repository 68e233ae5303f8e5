"""A case's page, and what can be done to one case or a selection."""

from fastapi import Request, Response

from casework.core.model import ids
from casework.core.model.errors import Invalid
from casework.core.model.text import clean_title
from casework.core.runtime.values.forms import checked
from casework.features.files import service as files
from casework.features.inbox.step_parts import parts_of
from casework.features.jobs import cases, service
from casework.features.jobs.pages import lane_labels
from casework.web.dependencies import CurrentActor
from casework.web.frames import buttons, trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/cases/{case_id}")
async def case_page(actor: CurrentActor, case_id: str) -> Response:
    if ids.is_root(case_id):
        return redirect_to(f"/jobs/{ids.job_of(case_id)}")
    case = await cases.get(actor, case_id)
    job = await actor.job(case.job_id)
    return await page(
        actor,
        "case.html",
        case=case,
        job=job,
        trail=trail_to(await actor.mission(job.mission_id), job),
        lane=lane_labels(actor, job)[case.lane],
        buttons={} if case.erased else buttons(actor, job, case.function),
        parts=await parts_of(actor, case.steps),
        warnings=await service.warnings_about(actor, case_id),
    )


@router.get("/outputs/{output_id}")
async def open_output(actor: CurrentActor, output_id: str) -> Response:
    """Fetch an output that is still with its agent, and show it in its case."""
    await files.content(actor, output_id)
    return redirect_to(f"/cases/{ids.case_of(output_id)}#output-{output_id}")


@router.post("/jobs/{job_id}/cases")
async def act_on_cases(actor: CurrentActor, request: Request, job_id: str) -> Response:
    sent = await request.form(max_files=0, max_fields=10_000)
    chosen = {"cause": sent["cause"]} if "cause" in sent else {"case_ids": sent.getlist("case_id")}
    if not any(chosen.values()):
        raise Invalid("No case is selected. Go back and tick the ones that you mean.")
    if sent.get("intent") == "stop":
        await cases.stop(actor, job_id, checked(cases.Chosen, chosen))
    else:
        await cases.retry(actor, job_id, checked(cases.Retry, chosen))
    return redirect_to(str(sent.get("back", f"/jobs/{job_id}")))


@router.post("/missions/{mission_id}/cases")
async def retry_cause(actor: CurrentActor, request: Request, mission_id: str) -> Response:
    await cases.retry_in_mission(
        actor, mission_id, clean_title((await request.form(max_files=0)).get("cause"))
    )
    return redirect_to(f"/missions/{mission_id}/analytics")
