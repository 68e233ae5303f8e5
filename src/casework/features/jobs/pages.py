"""A job's page, and its buttons."""

from fastapi import Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.records import JobRecord
from casework.core.model.text import label
from casework.core.workspace.actor import Actor
from casework.features.inbox import service as inbox
from casework.features.inbox.step_parts import parts_of
from casework.features.inbox.store import InboxFilter
from casework.features.jobs import cases, service
from casework.features.jobs.case_queries import CaseFilter
from casework.features.jobs.dependencies import WantedCases
from casework.web.dependencies import CurrentActor
from casework.web.frames import job_frame
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()

_DELIVERABLES = 5


@router.get("/jobs/{job_id}")
async def job_page(
    actor: CurrentActor, job_id: str, wanted: WantedCases, after: str | None = None
) -> Response:
    job, whole = await service.detail(actor, job_id), wanted == CaseFilter()
    labels, paging = lane_labels(actor, job), PageRequest(after, 25 if whole else 100)
    lanes = {
        name: await cases.rows(actor, job_id, wanted._replace(lane=name), paging)
        for name in labels
        if wanted.lane in (None, name) and (wanted.status is None or job.lanes[name][wanted.status])
    }
    delivered = []
    if "deliverable" in labels and whole:
        latest = await service.state(
            actor, job_id, CaseFilter("deliverable", sort="-number"), PageRequest(limit=_DELIVERABLES)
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


@router.post("/jobs/{job_id}/stop")
async def stop(actor: CurrentActor, job_id: str) -> Response:
    return _back_to(await service.stop(actor, job_id))


@router.post("/jobs/{job_id}/pause")
async def pause(actor: CurrentActor, job_id: str) -> Response:
    return _back_to(await service.pause(actor, job_id, True))


@router.post("/jobs/{job_id}/resume")
async def resume(actor: CurrentActor, job_id: str, stopped: bool = False) -> Response:
    return _back_to(
        await (service.resume_stopped(actor, job_id) if stopped else service.pause(actor, job_id, False))
    )


@router.post("/jobs/{job_id}/retry")
async def retry(actor: CurrentActor, job_id: str) -> Response:
    return _back_to(await service.retry(actor, job_id))


@router.post("/jobs/{job_id}/delete")
async def delete(actor: CurrentActor, job_id: str) -> Response:
    ownership = await actor.find_job("job", job_id)
    await service.delete(actor, job_id)
    return redirect_to(f"/missions/{ownership.mission_id}")


def lane_labels(actor: Actor, job: JobRecord) -> dict[str, str]:
    """Return the labels of the lanes that have cases, in the agent's order."""
    agent = actor.workspace.registry.agents.get(job.agent_slug)
    declared = {name: text for name, text in (agent.lanes if agent else {}).items() if name in job.lanes}
    return declared | {name: label(name) for name in job.lanes if name not in declared}


def _back_to(job: JobRecord) -> Response:
    return redirect_to(f"/jobs/{job.id}")
