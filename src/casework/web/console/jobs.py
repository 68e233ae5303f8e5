"""A job's page, and its buttons."""

from fastapi import Response

from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import Window
from casework.ledger.queries.questions import InboxFilter
from casework.model.records import JobRecord
from casework.model.text import label
from casework.operations import cases, inbox, jobs, launching
from casework.operations.actor import Actor
from casework.web.console.drawing import go_to, page
from casework.web.console.frames import job_frame
from casework.web.console.repeats import page_router
from casework.web.console.steps import parts_of
from casework.web.given import TheActor, WantedCases

router = page_router()

_DELIVERABLES = 5


@router.get("/jobs/{job_id}")
async def job_page(actor: TheActor, job_id: str, wanted: WantedCases, after: str | None = None) -> Response:
    job, whole = await jobs.detail(actor, job_id), wanted == CaseFilter()
    labels, window = lane_labels(actor, job), Window(after, 25 if whole else 100)
    lanes = {
        name: await cases.rows(actor, job_id, wanted._replace(lane=name), window)
        for name in labels
        if wanted.lane in (None, name) and (wanted.status is None or job.lanes[name][wanted.status])
    }
    delivered = []
    if "deliverable" in labels and whole:
        latest = await jobs.state(
            actor, job_id, CaseFilter("deliverable", sort="-number"), Window(limit=_DELIVERABLES)
        )
        delivered = [step for case in latest.cases for step in case.steps if step.outputs]
    return await page(
        actor,
        "job.html",
        **await job_frame(actor, job),
        labels=labels,
        lanes={name: rows for name, rows in lanes.items() if rows.items},
        wanted=wanted,
        whole=whole,
        questions=await inbox.size(actor, InboxFilter(job_id)),
        delivered=delivered,
        parts=await parts_of(actor, [*delivered, *job.steps]),
    )


@router.get("/jobs/{job_id}/input")
async def input_page(actor: TheActor, job_id: str) -> Response:
    frame = await job_frame(actor, await actor.job(job_id), "/input")
    return await page(actor, "input.html", **frame, values=(await launching.input_of(actor, job_id)).input)


@router.post("/jobs/{job_id}/start")
async def start_now(actor: TheActor, job_id: str) -> Response:
    return _back_to(await launching.start(actor, job_id, launching.Start()))


@router.post("/jobs/{job_id}/stop")
async def stop(actor: TheActor, job_id: str) -> Response:
    return _back_to(await jobs.stop(actor, job_id))


@router.post("/jobs/{job_id}/pause")
async def pause(actor: TheActor, job_id: str) -> Response:
    return _back_to(await jobs.pause(actor, job_id, True))


@router.post("/jobs/{job_id}/resume")
async def resume(actor: TheActor, job_id: str, stopped: bool = False) -> Response:
    return _back_to(
        await (jobs.resume_stopped(actor, job_id) if stopped else jobs.pause(actor, job_id, False))
    )


@router.post("/jobs/{job_id}/retry")
async def retry(actor: TheActor, job_id: str) -> Response:
    return _back_to(await jobs.retry(actor, job_id))


@router.post("/jobs/{job_id}/again")
async def again(actor: TheActor, job_id: str) -> Response:
    return go_to(f"/jobs/{(await launching.run_again(actor, job_id)).id}/configure")


@router.post("/jobs/{job_id}/delete")
async def delete(actor: TheActor, job_id: str) -> Response:
    place = await actor.place("job", job_id)
    await jobs.delete(actor, job_id)
    return go_to(f"/missions/{place.mission_id}")


def lane_labels(actor: Actor, job: JobRecord) -> dict[str, str]:
    """Of the lanes that have cases, in the agent's order."""
    agent = actor.workspace.roster.agents.get(job.agent_slug)
    declared = {name: text for name, text in (agent.lanes if agent else {}).items() if name in job.lanes}
    return declared | {name: label(name) for name in job.lanes if name not in declared}


def _back_to(job: JobRecord) -> Response:
    return go_to(f"/jobs/{job.id}")
