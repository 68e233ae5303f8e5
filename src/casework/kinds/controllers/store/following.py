"""Track when a controller is next called about a job, and what it has been told."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import delete, func, select, update

from casework.core.ledger.columns import within
from casework.core.ledger.rows import Lease
from casework.core.ledger.states import JobState
from casework.core.ledger.tables import jobs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.clock import DAY, SECOND
from casework.core.model.errors import Conflict
from casework.core.model.status import ENDED, OPEN, Status
from casework.kinds.controllers.report_models import REPORTED
from casework.kinds.controllers.store.commit_state import NextCall, RemoteJobs
from casework.kinds.controllers.store.queries import job_known_as
from casework.kinds.controllers.store.reports import register_job
from casework.kinds.controllers.tables import OutboxRow, ReportedJob, outbox, reported_jobs

_SOONEST, _LATEST = SECOND // 2, 60 * SECOND
"""These bound the time between two syncs, which doubles with each sync that brings no news."""
_AFTER_A_CRASH = 10 * SECOND


class Sync(NamedTuple):
    """One round of calls about a job.

    Two processes may make the same one, so what must not be sent twice is marked in the ledger first.
    """

    job: JobState
    known: ReportedJob
    is_starting: bool
    is_sync_due: bool
    follow_at: int
    """If the ledger has another time when the sync ends, something has come up meanwhile."""


def begin(uow: UnitOfWork, lease: Lease, origin: str, is_external: bool) -> ReportedJob:
    """Begin to follow a job. This is called before the controller hears of it."""
    job = uow.jobs[uow.require_lease(lease).job_id]
    known = register_job(uow, job.id, origin, job.id)
    RemoteJobs.of(uow).reported[job.id].status = None  # An action on its draft may have reported one.
    RemoteJobs.of(uow).reported[job.id].sync_at = sync_at = uow.now + _SOONEST * (not is_external)
    RemoteJobs.of(uow).call_at(job.id, sync_at)
    return known


def give_up(uow: UnitOfWork, job_id: str) -> None:
    """Stop following a job that its controller does not have."""
    if (job := RemoteJobs.of(uow).next_calls.get(job_id)) is not None:
        job.follow_at = None


def adopt(uow: UnitOfWork, job_id: str, their_id: str) -> None:
    """Record the id under which its controller knows an external job."""
    uow.flush()
    if other := job_known_as(uow.db, (known := RemoteJobs.of(uow).reported[job_id]).origin, their_id):
        raise Conflict(
            f"Its controller says that this is the work of job {other}, which is here already. See that one."
        )
    known.their_id = their_id


def claim(
    uow: UnitOfWork, agents: Collection[str], busy: Collection[str], most: int
) -> tuple[list[Sync], int | None]:
    """Claim the syncs that are due, and return them with the time of the next one."""
    uow.flush()
    others = jobs.c.agent.in_(agents) & jobs.c.id.not_in(busy)
    due = select(jobs.c.id).where(jobs.c.follow_at <= uow.now, others).order_by(jobs.c.follow_at).limit(most)
    syncs, again_at = [], uow.now + _AFTER_A_CRASH
    for job in uow.jobs.several(uow.db.scalars(due).all()):
        RemoteJobs.of(uow).next_calls[job.id].follow_at = again_at
        root = uow.cases[ids.root_id(job.id)]
        known, is_starting = replace(RemoteJobs.of(uow).reported[job.id]), root.holder is not None
        is_sync_due = known.sync_at <= uow.now and not is_starting
        syncs.append(Sync(replace(job), known, is_starting, is_sync_due, again_at))
    uow.flush()
    return syncs, uow.db.scalar(
        select(func.min(jobs.c.follow_at)).where(jobs.c.follow_at.is_not(None), others)
    )


def finish_sync(
    uow: UnitOfWork, sync: Sync, has_news: bool | None, trouble: str | None, can_sync: bool
) -> None:
    """Set the time of a job's next sync. `has_news` is None if this sync did not ask for any."""
    if (job := RemoteJobs.of(uow).next_calls.get(sync.job.id)) is None or job.follow_at is None:
        return
    known = RemoteJobs.of(uow).reported[job.id]
    if has_news is not None or trouble is not None:
        note_trouble(uow, job.id, trouble)
    if (has_news is not None or sync.is_sync_due) and known.sync_at == sync.known.sync_at:
        known.quiet = 0 if has_news else min(known.quiet + 1, 20)
        known.sync_at = uow.now + min(_SOONEST << known.quiet, _LATEST)
    if job.follow_at == sync.follow_at:
        job.follow_at = (
            None
            if _is_done(uow, job, known, can_sync)
            else max(known.sync_at, uow.now + _SOONEST * sync.is_starting)
        )


def _is_done(uow: UnitOfWork, job: NextCall, known: ReportedJob, can_sync: bool) -> bool:
    root = uow.cases[ids.root_id(job.id)]
    if root.status in OPEN or (root.lane != REPORTED and root.holder is not None):
        return False
    if uow.now > (root.ended_at or 0) + DAY:
        return True
    uow.flush()
    if uow.db.execute(
        select(outbox.c.id).where(within(outbox.c.id, job.id), outbox.c.kind == "gate")
    ).first():
        return False
    return known.status in ENDED or root.status != Status.CANCELLED or (known.stops > 0 and not can_sync)


def note_trouble(uow: UnitOfWork, job_id: str, trouble: str | None) -> None:
    if (job := uow.jobs.get(job_id)) is not None and job.trouble != trouble:
        job.trouble = trouble
        uow.changes.changed.add(job_id)


def sync_soon(uow: UnitOfWork, origin: str, their_ids: Collection[str] | None) -> None:
    """Make a sync due now for these jobs of a controller, or with None for all that are followed."""
    uow.flush()
    of_origin = select(reported_jobs.c.id).filter_by(origin=origin)
    if their_ids is None:
        chosen = of_origin.where(
            reported_jobs.c.id.in_(select(jobs.c.id).where(jobs.c.follow_at.is_not(None)))
        )
    else:
        chosen = of_origin.where(reported_jobs.c.their_id.in_(their_ids))
    for job in uow.jobs.several(uow.db.scalars(chosen).all()):
        if uow.cases[ids.root_id(job.id)].status == Status.PENDING:
            continue
        known = RemoteJobs.of(uow).reported[job.id]
        known.sync_at, known.quiet = uow.now, 0
        RemoteJobs.of(uow).call_at(job.id, uow.now)


def sync_soon_if_followed(uow: UnitOfWork, job_id: str, origin: str, their_id: str) -> None:
    if (job := RemoteJobs.of(uow).next_calls.get(job_id)) is not None and job.follow_at is not None:
        sync_soon(uow, origin, [their_id])


def mark(
    uow: UnitOfWork, outbox_item: OutboxRow, sent_at: int | None, notice: str | None, counts: bool
) -> OutboxRow | None:
    """Update an outbox item and return it, or return None if it has changed since it was read."""
    uow.flush()
    marked = outbox_item._replace(sent_at=sent_at, notice=notice, attempts=outbox_item.attempts + counts)
    same = update(outbox).filter_by(id=outbox_item.id, detail=outbox_item.detail, sent_at=outbox_item.sent_at)
    return marked if uow.db.execute(same.values(marked._asdict())).rowcount else None


def finish(uow: UnitOfWork, errand_id: str) -> None:
    uow.flush()
    uow.db.execute(delete(outbox).filter_by(id=errand_id))


def count_stop(uow: UnitOfWork, job_id: str, was: int, now: int) -> bool:
    """Count that the controller is told to stop a job. Return False if another process has done so since."""
    if is_ours := (known := RemoteJobs.of(uow).reported[job_id]).stops == was:
        known.stops, known.stopped_at = now, uow.now
    return is_ours
