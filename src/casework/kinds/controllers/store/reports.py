"""Take a job's report: its cases, what its steps do not account for, and its end."""

import secrets
from dataclasses import replace

from sqlalchemy import insert, select

from casework.core.ledger import bulk
from casework.core.ledger.changes import charges, launching
from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.columns import within
from casework.core.ledger.rows import Lease, NewCase, NewJob, StepRow
from casework.core.ledger.tables import cases, questions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.clock import to_micros
from casework.core.model.costs import ChargeRow
from casework.core.model.failure import Failure
from casework.core.model.money import NANOS
from casework.core.model.status import ENDED, OPEN, Status
from casework.kinds.controllers.report_models import REPORTED, Report
from casework.kinds.controllers.store import mirrors
from casework.kinds.controllers.store.commit_state import RemoteJobs
from casework.kinds.controllers.store.merging import RANK, Extras, failure, merge_case
from casework.kinds.controllers.store.queries import job_known_as
from casework.kinds.controllers.tables import ReportedJob, outbox, reported_cases, reported_jobs

_START, OTHER_COSTS_STEP = 1, 2
"""These are the numbers of the steps of the job's own."""
_LEFT_OPEN = Failure(type="Stopped", message="The job ended before this case did.").to_json()


def register_job(uow: UnitOfWork, job_id: str, origin: str, their_id: str) -> ReportedJob:
    if (known := RemoteJobs.of(uow).reported.get(job_id)) is None:
        zeros = dict.fromkeys(("total_cost", "steps_cost", "charges", "sync_at", "quiet", "stops"), 0)
        names = {"id": job_id, "origin": origin, "their_id": their_id, "token": secrets.token_urlsafe(24)}
        uow.db.execute(insert(reported_jobs).values(zeros | names))
    return replace(known or RemoteJobs.of(uow).reported[job_id])


def take_in(
    uow: UnitOfWork, origin: str, mission_id: str, new: NewJob, report: Report, extras: Extras
) -> str:
    """Merge a report into its job, which is made if this is its first. Return the job's id."""
    uow.flush()
    if (job_id := job_known_as(uow.db, origin, report.job.id)) is None:
        mirrors.check_lanes({it.lane for it in report.cases})
        job_id, _ = launching.create(uow, mission_id, new)
        register_job(uow, job_id, origin, report.job.id)
        _take_over(uow, job_id)
        RemoteJobs.of(uow).next_calls[job_id].follow_at = None if extras.surfaces is None else uow.now
    merge(uow, job_id, report, extras)
    return job_id


def merge(uow: UnitOfWork, job_id: str, report: Report, extras: Extras) -> bool:
    """Merge a report into its job, and return whether it had any news."""
    known, observed_at = (
        RemoteJobs.of(uow).reported[job_id],
        report.observed_at and to_micros(report.observed_at),
    )
    if observed_at and observed_at < (known.observed_at or 0):
        return False
    before, stored = replace(known), mirrors.stored_cases(uow, job_id, [it.id for it in report.cases])
    changed = [it for it in report.cases if it.id not in stored or stored[it.id].digest != it.digest]
    loaded = mirrors.load(uow, [stored[it.id] for it in changed if it.id in stored])
    for case in (it for it in changed if it.id in loaded):
        loaded[case.id].check_room([step.id for step in case.steps])
    new = {
        it.id: NewCase(it.lane or "work", it.title or it.id, "", "{}", "null")
        for it in changed
        if it.id not in loaded
    }
    loaded |= mirrors.add(uow, job_id, new)

    has_new_work = any(it.id in new and it.status not in ENDED for it in changed)
    _follow_status(uow, known, report, reopens=has_new_work and extras.surfaces is not None)
    spent = sum(merge_case(loaded[it.id], it, extras) for it in changed)
    count_costs(uow, known, spent, round(report.job.total_cost * NANOS))
    has_news = bool(changed) or known != before
    known.observed_at = observed_at or known.observed_at
    if report.cases or report.job.status != Status.PENDING:
        _confirm_start(uow, job_id)
    if extras.surfaces is None or not _asks_beyond(uow, job_id, report):
        _conclude(uow, known)
    return has_news


def hand_over(uow: UnitOfWork, lease: Lease) -> None:
    """End the job's last pass. From here on its reports say how it goes."""
    job_id = uow.require_lease(lease).job_id
    _take_over(uow, job_id)
    _conclude(uow, RemoteJobs.of(uow).reported[job_id])
    RemoteJobs.of(uow).to_sync.add(job_id)


def count_costs(uow: UnitOfWork, known: ReportedJob, by_steps: int, total: int = 0) -> None:
    """Count a job's costs.

    The part of the total that no step accounts for is charged to the job itself, until a step does.
    """
    was = max(known.total_cost - known.steps_cost, 0)
    known.steps_cost, known.total_cost = known.steps_cost + by_steps, max(known.total_cost, total)
    if more := max(known.total_cost - known.steps_cost, 0) - was:
        step_id, now = ids.step_id(ids.root_id(known.id), OTHER_COSTS_STEP), uow.now
        if not known.charges:
            row = StepRow(step_id, "other costs", "", 0, "Other costs", status=Status.COMPLETED, attempts=1)
            uow.put(steps, row._replace(started_at=now, ended_at=now))
        known.charges += 1
        charges.add(uow, ChargeRow(ids.charge_id(step_id, 1, known.charges), "", "", more))


def _take_over(uow: UnitOfWork, job_id: str) -> None:
    root = uow.cases[ids.root_id(job_id)]
    root.lane, root.epoch, root.holder, root.due_at = REPORTED, root.epoch + 1, None, None
    uow.move(root, Status.ACTIVE)


def _follow_status(uow: UnitOfWork, known: ReportedJob, report: Report, *, reopens: bool) -> None:
    said, root = report.job, uow.cases[ids.root_id(known.id)]
    if (
        reopens
        and said.status in OPEN
        and root.lane == REPORTED
        and root.status in (Status.COMPLETED, Status.FAILED)
    ):
        known.status, RemoteJobs.of(uow).next_calls[known.id].follow_at = None, uow.now
        uow.patch(cases, root.id, result=None, error=None)
        uow.move(root, Status.ACTIVE)
        RemoteJobs.of(uow).to_sync.add(known.id)
    if RANK[said.status] >= RANK[Status(known.status or Status.PENDING)]:
        known.status, known.error = said.status, failure(said.status, said.error)
        known.result = known.result if said.result is None else json_text.dump(said.result)


def _confirm_start(uow: UnitOfWork, job_id: str) -> None:
    """Answer the question of whether a job was started, since its controller has now reported on it."""
    if uow.cases[root_id := ids.root_id(job_id)].status == Status.AWAITING:
        uow.flush()
        step_id = ids.step_id(root_id, _START)
        if uow.db.execute(
            select(questions).filter_by(step_id=step_id, kind="unsure", closed_at=None)
        ).first():
            question_changes.answer(uow, step_id, '{"happened":true}', "its controller", "null", ())


def _asks_beyond(uow: UnitOfWork, job_id: str, report: Report) -> bool:
    """Return whether a report says that the job is complete, yet leaves out a case in which a person is being
    asked.
    """
    if report.job.status != Status.COMPLETED:
        return False
    uow.flush()
    asking = select(outbox.c.id).where(within(outbox.c.id, job_id), outbox.c.sent_at.is_(None))
    case_ids = list({ids.case_of(it) for it in uow.db.scalars(asking) if it.endswith(mirrors.QUESTION)})
    theirs = bulk.select_by_id(uow.db, reported_cases, ("their_id",), case_ids)
    if is_left_out := bool({name for (name,) in theirs} - {it.id for it in report.cases}):
        RemoteJobs.of(uow).reported[job_id].status = Status.ACTIVE
    return is_left_out


def _conclude(uow: UnitOfWork, known: ReportedJob) -> None:
    root = uow.cases[ids.root_id(known.id)]
    if root.lane != REPORTED or root.status not in OPEN or known.status not in ENDED:
        return
    uow.flush()
    status, left = (
        Status(known.status),
        select(cases.c.id).where(within(cases.c.id, known.id), cases.c.status.in_(OPEN)),
    )
    for mirror in mirrors.of_cases(uow, uow.db.scalars(left).all()):
        if status == Status.COMPLETED and mirror.case.status == Status.ACTIVE:
            mirror.close(Status.COMPLETED, None)
        else:
            mirror.close(Status.CANCELLED, _LEFT_OPEN)
        mirror.save()
    uow.patch(cases, root.id, result=known.result, error=known.error)
    uow.move(root, status)
