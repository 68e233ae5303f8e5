"""Routes for an agent that runs elsewhere and reports by itself."""

from casework.model.records import JobRecord, Page
from casework.model.reports import AnswerRecord, Checkpoint, Report, Verdict
from casework.operations import reports
from casework.web.api.common import Paging, Wait, api_router
from casework.web.given import TheActor

router = api_router("reports")


@router.post("/reports")
async def report_job(actor: TheActor, report: Report) -> JobRecord:
    """Merges a job's state into its record. The same one again changes nothing."""
    return await reports.push(actor, report)


@router.post("/jobs/{job_id}/gate")
async def ask_gate(actor: TheActor, job_id: str, step: Checkpoint, wait: Wait = 0) -> Verdict:
    """After `pause`, send the same again until it is `allow` or `stop`."""
    return await reports.ask_gate(actor, job_id, step, wait)


@router.get("/jobs/{job_id}/answers")
async def list_answers(
    actor: TheActor,
    job_id: str,
    window: Paging,
    case_id: str | None = None,
    step_id: str | None = None,
    wait: Wait = 0,
) -> Page[AnswerRecord]:
    """`case_id` and `step_id` are the agent's own."""
    return await reports.answers(actor, job_id, case_id, step_id, window, wait)
