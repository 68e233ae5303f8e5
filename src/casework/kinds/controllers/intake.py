"""Take a report, or a controller's reply, into the ledger."""

import asyncio
import contextlib
import json
import mimetypes
from collections.abc import Container
from typing import Any

from casework.core.ledger.blobs import INLINE_BYTES, BlobStore
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import jobs, missions
from casework.core.ledger.rows import NewJob, OutputRow
from casework.core.model import json_text
from casework.core.model.errors import Conflict, Invalid, NotFound, TooLarge, Unavailable
from casework.core.model.records import Source
from casework.core.model.status import Status
from casework.core.model.text import label
from casework.kinds.controllers.contract import RESUME, Reply
from casework.kinds.controllers.masking import hide
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent
from casework.kinds.controllers.report_models import OutputReport, Report
from casework.kinds.controllers.store import following, queries, reports
from casework.kinds.controllers.store.merging import Extras

_STATUSES = {
    word: status
    for status, words in {
        Status.PENDING: "pending queued scheduled draft created",
        Status.AWAITING: "awaiting",
        Status.COMPLETED: "completed complete done succeeded success finished",
        Status.FAILED: "failed error timeout timed_out",
        Status.CANCELLED: "cancelled canceled stopped skipped",
    }.items()
    for word in words.split()
}


def status_of(word: object) -> Status:
    """Translate a controller's word for a status. A word that we do not know means that the work goes on."""
    return _STATUSES.get(str(word).strip().lower(), Status.ACTIVE)


async def prepare(ledger: Ledger, report: Report, surfaces: Container[str] | None) -> Extras:
    def made() -> Extras:
        outputs = {}
        for case in report.cases:
            _ = case.digest
            for step in case.steps:
                for it in step.outputs:
                    place = {"case_id": case.id, "step_id": step.id}
                    outputs[case.id, step.id, it.id] = row_of(ledger.blobs, it, place)
        return Extras(outputs, surfaces)

    return await asyncio.to_thread(made)


def row_of(blobs: BlobStore, output: OutputReport, place: dict[str, str]) -> OutputRow:
    """Return the row of a reported output, still without its id."""
    data, kind = output.data, output.type or "output"
    usual = (
        "text/plain"
        if isinstance(output.content, str)
        else "application/octet-stream"
        if output.content is None
        else "application/json"
    )
    media_type = output.media_type or mimetypes.guess_type(output.filename)[0] or usual
    row = OutputRow(
        "",
        kind,
        output.title or label(kind),
        media_type,
        output.filename or None,
        len(data or b""),
        None,
        data,
    )
    if data is None:
        return row._replace(
            reference=json_text.dump(place | {"output": output.model_dump(exclude_defaults=True)})
        )
    return row._replace(blob=blobs.put(data), content=None) if len(data) > INLINE_BYTES else row


def job_for(report: Report, slug: str, title: str, by: str) -> NewJob:
    said = report.job.source
    reference = (said.reference or said.external_ref or report.job.id) if said.type == "external" else None
    source = Source(type=said.type, reference=reference)
    return NewJob(slug, report.job.title or title, "{}", source.model_dump_json(), by)


async def take(remote_agent: RemoteAgent, call_context: CallContext, reply: Reply) -> bool:
    """Merge the state in a reply, if it has one, and give whether it had any news."""
    if (state := reply.job_state or _state_in_effects(remote_agent, call_context, reply)) is None:
        return False
    report = await asyncio.to_thread(_read, remote_agent, state, reply.observed_at)
    ledger, origin, extras = (
        remote_agent.ledger,
        remote_agent.controller_id,
        await prepare(remote_agent.ledger, report, remote_agent.card.capabilities.surfaces),
    )
    try:
        if job_id := await ledger.read(queries.job_known_as, origin, report.job.id) or await _adopted(
            remote_agent, call_context, report
        ):
            return await ledger.write(reports.merge, job_id, report, extras)
        if report.job.source.type != "external":
            raise remote_agent.link.nonsense(
                f"it is about the job {report.job.id!r}, which is not one of its own"
            )
        new = job_for(
            report,
            remote_agent.slug,
            remote_agent.card.name or label(remote_agent.slug),
            f"controller {remote_agent.controller.name}",
        )
        await ledger.write(
            reports.take_in,
            origin,
            await _mission_for(remote_agent, call_context, report),
            new,
            report,
            extras,
        )
    except (Conflict, Invalid, TooLarge) as error:
        raise Unavailable(f"{remote_agent.link.subject} gave a state that was not taken. {error}") from None
    return True


async def take_or_note(
    remote_agent: RemoteAgent, job_id: str, call_context: CallContext, reply: Reply
) -> None:
    """Take in the state that came with a successful action.

    If it is faulty, note that on the job and do not fail the action.
    """
    try:
        await take(remote_agent, call_context, reply)
    except Unavailable as error:
        await remote_agent.ledger.write(following.note_trouble, job_id, str(error))


def _state_in_effects(
    remote_agent: RemoteAgent, call_context: CallContext, reply: Reply
) -> dict[str, Any] | None:
    """Return the job's state from a reply's effects, which is where an agent without cases may give it."""
    for it in reply.effects:
        if (
            it.type in ("job.started", "job.synced", "job.stopped")
            and it.status
            and call_context.job_id
            and it.job_id in (None, call_context.job_id)
        ):
            failed = status_of(it.status) == Status.FAILED
            return {"job": {"id": call_context.job_id, "status": it.status, "error": it.message * failed}}
    return None


def _read(remote_agent: RemoteAgent, state: Any, observed_at: Any) -> Report:
    checkpoints = remote_agent.card.capabilities.rule_checkpoints
    with contextlib.suppress(AttributeError, KeyError, TypeError):  # The model then says what is wrong.
        state["job"] |= {"agent_slug": remote_agent.slug, "status": status_of(state["job"].get("status"))}
        state["observed_at"] = state.get("observed_at") or observed_at
        for case in state.get("cases", ()):
            case["status"] = status_of(case["status"]) if case.get("status") else None
            case["metadata"] = hide(
                case.get("metadata"), checkpoints.secret_refs if checkpoints else (), "case.metadata."
            )
            for step in case.get("steps", ()):
                step["status"] = status_of(step.get("status"))
                if (step.get("awaiting") or {}).get("action") == RESUME:
                    step["awaiting"] = None  # It waits for a rule's decision, which the gate asks for.
    return remote_agent.link.read(Report, state)


async def _adopted(remote_agent: RemoteAgent, call_context: CallContext, report: Report) -> str | None:
    """Return the external job that we asked about, if the controller knows it under an id of its own."""
    ledger, said = remote_agent.ledger, report.job.source
    if said.type == "external" and (
        job_id := await ledger.read(
            queries.job_known_as, remote_agent.controller_id, call_context.job_id or ""
        )
    ):
        job = await ledger.read(jobs.one, job_id)
        if call_context.job_id == job_id and job.source.reference in (said.external_ref, report.job.id):
            await ledger.write(following.adopt, job_id, report.job.id)
            return job_id
    return None


async def _mission_for(remote_agent: RemoteAgent, call_context: CallContext, report: Report) -> str:
    with contextlib.suppress(NotFound):
        return (await remote_agent.ledger.read(missions.one, report.job.mission_id)).id
    return call_context.mission_id


def reference_in(row: OutputRow) -> tuple[dict[str, str], OutputReport]:
    place = json.loads(row.reference or "")
    return place, OutputReport.model_validate(place.pop("output"))
