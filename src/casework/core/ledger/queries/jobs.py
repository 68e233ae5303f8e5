"""Read jobs."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, null, select, text

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import (
    AnyRow,
    Missions,
    PageRequest,
    all_statuses,
    among,
    found,
    matching,
    moment,
    page,
    progress,
    value,
    without_snapshot,
)
from casework.core.ledger.tables import IS_PAUSED, cases, job_inputs, jobs
from casework.core.model import ids
from casework.core.model.clock import to_datetime
from casework.core.model.errors import Invalid
from casework.core.model.records import JobRecord, Page, Source
from casework.core.model.status import Status

_WITH_ROOT = jobs.join(cases, cases.c.id == jobs.c.id + ids.root_id(""))
_ONE = (
    select(jobs, cases.c.result, cases.c.error, cases.c.lane)
    .select_from(_WITH_ROOT)
    .where(jobs.c.id == bindparam("id"))
)
_PLACE = select(jobs.c.id, jobs.c.mission_id, jobs.c.agent, jobs.c.owner).where(jobs.c.id == bindparam("id"))
_INPUT = select(job_inputs.c.input).where(job_inputs.c.job_id == bindparam("id"))
_BY_KEY = select(jobs.c.id, jobs.c.status, jobs.c.request_digest).where(
    jobs.c.idempotency_key == bindparam("key")
)


class JobFilter(NamedTuple):
    mission_id: str | None = None
    agent: str | None = None
    status: Status | None = None
    paused: bool | None = None


class JobOwnership(NamedTuple):
    """The mission, the agent and the owner of a job, which decide who may see it."""

    job_id: str
    mission_id: str
    agent: str
    owner: str | None


@without_snapshot
def ownership_of(db: Connection, job_id: str) -> JobOwnership | None:
    row = db.execute(_PLACE, {"id": job_id}).first()
    return JobOwnership(*row) if row else None


def with_delegated_jobs(db: Connection, job_id: str) -> list[str]:
    """Return the job, and those that it delegated at any depth."""
    children = db.scalars(select(jobs.c.id).where(within(jobs.c.parent_step_id, job_id))).all()
    return [job_id, *(member for child in children for member in with_delegated_jobs(db, child))]


def ended_before(db: Connection, before: int) -> list[JobOwnership]:
    """Return the jobs that ended before a time.

    Delegated jobs are left out, since they go with the job that delegated them.
    """
    old = select(jobs.c.id, jobs.c.mission_id, jobs.c.agent, jobs.c.owner).where(jobs.c.ended_at < before)
    return [JobOwnership(*row) for row in db.execute(old.where(jobs.c.parent_step_id.is_(None)))]


@without_snapshot
def one(db: Connection, job_id: str) -> JobRecord:
    return _record(found(db.execute(_ONE, {"id": job_id}).first(), "job", job_id))


@without_snapshot
def with_ownership(db: Connection, job_id: str) -> tuple[JobOwnership, JobRecord]:
    row = found(db.execute(_ONE, {"id": job_id}).first(), "job", job_id)
    return JobOwnership(row.id, row.mission_id, row.agent, row.owner), _record(row)


def many(
    db: Connection, missions: Missions, person_id: str, wanted: JobFilter, paging: PageRequest
) -> Page[JobRecord]:
    """Return jobs, newest first, without their results and without other people's threads."""
    query = matching(
        select(jobs, null().label("result"), cases.c.error, cases.c.lane).select_from(_WITH_ROOT),
        {
            jobs.c.mission_id: wanted.mission_id,
            jobs.c.agent: wanted.agent,
            jobs.c.status: wanted.status,
            jobs.c.paused: wanted.paused,
        },
    )
    query = query.where(
        among(jobs.c.mission_id, missions), jobs.c.owner.is_(None) | (jobs.c.owner == person_id)
    )
    return page(db, query, jobs.c.id, paging, _record, descending=True)


def paused_counts(db: Connection) -> dict[tuple[str, str], int]:
    """Count the paused jobs by their mission and their status."""
    group = jobs.c.mission_id, jobs.c.status
    rows = db.execute(select(*group, func.count()).where(text(IS_PAUSED)).group_by(*group))
    return {(mission_id, status): number for mission_id, status, number in rows}


@without_snapshot
def started_with(db: Connection, idempotency_key: str, *digests: str | None) -> tuple[str, Status] | None:
    """Return the job that this key started, if it started one with a request that has one of these
    digests.
    """
    job = db.execute(_BY_KEY, {"key": idempotency_key}).first()
    if job is not None and job.request_digest not in digests:
        raise Invalid(
            f"This Idempotency-Key started job {job.id} with a different body. "
            "Send the same body again, or use a new key."
        )
    return None if job is None else (job.id, Status(job.status))


@without_snapshot
def launch_input(db: Connection, job_id: str) -> str:
    stored: str = found(db.scalar(_INPUT, {"id": job_id}), "job", job_id)
    return stored


def timing_of(db: Connection, job_id: str) -> dict[str, str]:
    """Return what the console's form said about when this draft is to start."""
    timing: dict[str, str] = value(db.scalar(select(job_inputs.c.timing).filter_by(job_id=job_id))) or {}
    return timing


def with_input(db: Connection, job_id: str) -> tuple[JobRecord, str]:
    return one(db, job_id), launch_input(db, job_id)


def _record(row: AnyRow) -> JobRecord:
    lanes = value(row.counts)
    return JobRecord(
        **progress(row),
        agent_slug=row.agent,
        mission_id=row.mission_id,
        source=Source.model_validate_json(row.source),
        counts=all_statuses(sum(map(Counter, lanes.values()), Counter())),
        lanes={lane: all_statuses(counts) for lane, counts in lanes.items()},
        parent_step_id=row.parent_step_id,
        draft=row.draft,
        revision=row.revision,
        version=row.version,
        paused=row.paused,
        start_at=moment(row.start_at),
        started_by=row.started_by,
        created_at=to_datetime(row.created_at),
        reported=bool(row.lane),
        trouble=row.trouble,
    )
