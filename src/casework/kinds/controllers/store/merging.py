"""Merge one case's report into its record.

Reports need not say how old they are, so the record only moves forward: a status to one of a higher rank, a
cost to a higher sum. Since no report takes a step away, one with a step that we never saw is the newer.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from casework.core.ledger.rows import OutputRow, StepRow
from casework.core.ledger.tables import cases, outputs
from casework.core.model import ids, json_text, limits
from casework.core.model.failure import Failure
from casework.core.model.money import NANOS
from casework.core.model.status import ENDED, OPEN, Status
from casework.kinds.controllers.report_models import CaseReport, StepReport
from casework.kinds.controllers.store import questions
from casework.kinds.controllers.store.mirrors import CaseMirror, KnownStep

RANK = {
    Status.PENDING: 0,
    Status.ACTIVE: 1,
    Status.AWAITING: 1,
    Status.CANCELLED: 2,
    Status.FAILED: 3,
    Status.COMPLETED: 4,
}


class Extras(NamedTuple):
    """What was made ready for a report before its commit."""

    outputs: Mapping[tuple[str, str, str], OutputRow]
    """The outputs are keyed by the controller's ids of the case, the step and the output.

    They still lack our id.
    """
    surfaces: Container[str] | None
    """The controller has these surfaces. This is None for an agent that fetches its own answers."""


def merge_case(mirror: CaseMirror, report: CaseReport, extras: Extras) -> int:
    """Merge a case's report into its record, and return what the case has newly spent."""
    known, was_over = mirror.known, mirror.is_over
    is_ahead = any(it.id not in known.steps and it.status in OPEN for it in report.steps)
    is_behind = any(_is_behind(it, known.steps.get(it.id)) for it in report.steps)
    so_far = known.status or (_from_steps(mirror) if known.steps else Status.PENDING)
    if report.status is not None and not is_ahead and RANK[report.status] < RANK[so_far]:
        is_behind = True
    elif report.status is not None or is_ahead or (report.steps and so_far in OPEN and not is_behind):
        known.status = report.status
    spent = sum(_merge_step(mirror, it, extras) for it in report.steps)
    if is_ahead or not is_behind:
        _describe(mirror, report)
    status = known.status or _from_steps(mirror)
    if mirror.case.status == Status.CANCELLED and mirror.case.epoch:  # We stopped it, whatever it did then.
        mirror.close(Status.CANCELLED, None)
    elif status in ENDED:
        cause = report.error or next((it.error for it in report.steps if it.error), "")
        mirror.close(status, failure(status, cause))
    elif was_over:
        mirror.close(Status(mirror.case.status) if mirror.case.status in ENDED else Status.CANCELLED, None)
    else:
        mirror.keep_open()
    mirror.save(report.digest)
    return spent


def failure(status: Status, message: str) -> str | None:
    if status == Status.FAILED:
        return Failure(type="Reported", message=message or "Its agent gave no reason.").to_json()
    return (
        Failure(type="Stopped", message=message or "Its agent stopped it.").to_json()
        if status == Status.CANCELLED
        else None
    )


def _is_behind(report: StepReport, known: KnownStep | None) -> bool:
    if known is None or RANK[report.status] > RANK[known.status]:
        return False
    return RANK[report.status] < RANK[known.status] or (
        report.cost is not None and round(report.cost * NANOS) < known.cost
    )


def _from_steps(mirror: CaseMirror) -> Status:
    steps = mirror.known.steps.values()
    if not steps or any(it.status in OPEN or it.is_at_gate for it in steps):
        return Status.ACTIVE
    return next(
        it for it in (Status.FAILED, Status.CANCELLED, Status.COMPLETED) if it in {s.status for s in steps}
    )


def _describe(mirror: CaseMirror, report: CaseReport) -> None:
    uow, case = mirror.uow, mirror.case
    has_moved = "lane" in report.model_fields_set and report.lane not in ("", case.lane)
    if has_moved and case.batch_id and len({*uow.counts(case.job_id), report.lane}) <= limits.LANES:
        uow.recount(case.batch_id, case.lane, None, case.status, -1)
        uow.recount(case.batch_id, report.lane, None, case.status)
        case.lane = report.lane
    given = {
        "title": report.title,
        "metadata": report.metadata and json_text.dump(report.metadata),
        "result": report.result is not None and json_text.dump(report.result),
    }
    if given := {name: it for name, it in given.items() if it}:
        uow.patch(cases, case.id, **given)


def _merge_step(mirror: CaseMirror, report: StepReport, extras: Extras) -> int:
    known, row = mirror.step(report.id)
    if not _is_behind(report, known):
        row = _advance(mirror, known, row, report, extras)
    for output in report.outputs:
        is_new = output.id not in known.outputs and len(known.outputs) < limits.OUTPUTS_PER_STEP
        known.outputs += [output.id] * is_new
        if is_new or (
            output.data is not None and output.id in known.outputs and known.status == report.status
        ):
            output_id = ids.output_id(row.id, known.outputs.index(output.id) + 1)
            made = extras.outputs[mirror.their_id, report.id, output.id]
            mirror.uow.put(outputs, made._replace(id=output_id))
    return mirror.charge(known, row, report.cost)


def _advance(
    mirror: CaseMirror, known: KnownStep, row: StepRow, report: StepReport, extras: Extras
) -> StepRow:
    known.status = status = report.status
    row = row._replace(
        title=report.title or row.title, activity=report.activity, effect=report.effect or row.effect
    )
    if known.is_at_gate and (status in OPEN or (status == Status.COMPLETED and "after" in known.gate)):
        return mirror.put(row)
    if status in ENDED:
        row = row if report.result is None else row._replace(result=json_text.dump(report.result))
        is_explained = row.status == status and row.error and not report.error
        return mirror.end(known, row, status, row.error if is_explained else failure(status, report.error))
    if mirror.is_over:
        return mirror.put(row)
    if status == Status.AWAITING and report.awaiting and report.awaiting.digest not in known.asked:
        known.asked.append(report.awaiting.digest)
        return questions.begin(mirror, row, report.id, report.awaiting, extras.surfaces)
    if known.asked or (known.gate and status == Status.PENDING) or "after" in known.gate:
        return mirror.put(row)
    # Without a question, nobody here could act on it.
    return mirror.put(
        row._replace(status=Status.PENDING if status == Status.PENDING else Status.ACTIVE, ended_at=None)
    )
