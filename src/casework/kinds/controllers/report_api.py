"""Routes for an agent that runs elsewhere and reports by itself."""

from casework.core.model.records import JobRecord, Page
from casework.kinds.controllers import reporting
from casework.kinds.controllers.report_models import AnswerRecord, Checkpoint, Report, Verdict
from casework.web.api_routing import Paging, Wait, api_router
from casework.web.dependencies import CurrentActor

router = api_router("reports")


@router.post("/reports")
async def report_job(actor: CurrentActor, report: Report) -> JobRecord:
    """Merges a job's state into its record. The same one again changes nothing."""
    return await reporting.push(actor, report)


@router.post("/jobs/{job_id}/gate")
async def ask_gate(actor: CurrentActor, job_id: str, step: Checkpoint, wait: Wait = 0) -> Verdict:
    """After `pause`, send the same again until it is `allow` or `stop`."""
    return await reporting.ask_gate(actor, job_id, step, wait)


@router.get("/jobs/{job_id}/answers")
async def list_answers(
    actor: CurrentActor,
    job_id: str,
    paging: Paging,
    case_id: str | None = None,
    step_id: str | None = None,
    wait: Wait = 0,
) -> Page[AnswerRecord]:
    """`case_id` and `step_id` are the agent's own."""
    return await reporting.answers(actor, job_id, case_id, step_id, paging, wait)
