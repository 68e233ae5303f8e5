"""Hand cases to a job loop. This is where a batch's limit on concurrency holds, across all runners."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from sqlalchemy import bindparam, select

from casework.core.ledger import bulk
from casework.core.ledger.columns import span, within
from casework.core.ledger.hooks import GateHook
from casework.core.ledger.rows import NEW, Lease
from casework.core.ledger.states import CaseState, JobState, MissionState
from casework.core.ledger.tables import batches, cases
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import NotFound
from casework.core.model.status import Status

CRASHES_BEFORE_QUARANTINE = 3
"""After this many crashes a case runs apart from other such cases, and only those runs count against it."""

_HELD = select(cases.c.id, cases.c.epoch, cases.c.holder, cases.c.batch_id, cases.c.due_at).where(
    cases.c.job_id == bindparam("job"), cases.c.holder.is_not(None)
)
_OPEN_BATCHES = select(batches.c.id, batches.c.concurrency).where(
    within(batches.c.id), batches.c.open_count > 0
)
_FREE = (
    select(cases.c.id, cases.c.due_at)
    .where(cases.c.batch_id == bindparam("batch"), cases.c.holder.is_(None))
    .order_by(cases.c.due_at, cases.c.id)
    .limit(bindparam("most"))
)
_RESUMING = _FREE.where(cases.c.due_at > NEW)
_NEW = _FREE.where(cases.c.due_at == NEW)
_DESCRIPTION = ("id", "title", "function", "metadata", "input", "exact_input")


class Versioned(Protocol):
    version: int | None


class Claim(NamedTuple):
    """A case that has been given a new pass."""

    lease: Lease
    job: JobState
    mission: MissionState
    lane: str
    crashes: int
    step_count: int
    cost: int
    title: str
    function: str
    metadata: str
    input: str
    exact_input: str | None


@dataclass
class ClaimResult:
    claims: list[Claim] = field(default_factory=list)
    lost: set[Lease] = field(default_factory=set)
    """These passes of the job loop no longer hold their case."""
    woken: set[Lease] = field(default_factory=set)
    """These passes are still running, and something that they may wait for has happened."""
    next_due: int | None = None
    """This says when the job's next timer runs out."""
    replaced: bool = False
    """This is set if another runner has taken over the job loop."""
    paused: bool = False


def claim(
    uow: UnitOfWork,
    job_id: str,
    holder: str,
    running: set[Lease],
    room: int,
    agents: Mapping[str, Versioned] | None,
    peers: Mapping[str, int] | None = None,
) -> ClaimResult:
    """Start passes of up to `room` cases of a job that has its version, or whose agent is one of `agents`.

    With None for those, none is started.
    `running` is the passes that the job loop has. Any other case under its name was lost in a crash.
    `peers` says how many runners have each agent. Each takes only its share of a batch's concurrency.
    """
    try:
        job = uow.jobs[job_id]
    except NotFound:  # The job has been deleted.
        return ClaimResult(lost=running)
    uow.flush()
    held = uow.db.execute(_HELD, {"job": job_id}).all()
    ours = {Lease(it.id, it.epoch) for it in held if it.holder == holder}
    crashed = {lease.case_id for lease in ours - running}
    if any(lease.case_id in crashed for lease in running):
        return ClaimResult(lost=running, replaced=True)
    release(uow, job_id, crashed)
    woken = {Lease(it.id, it.epoch) for it in held if it.due_at is not None}
    claimed_now = ClaimResult(lost=running - ours, woken=woken, paused=job.paused)
    if agents is not None and (job.agent in agents or job.version is not None) and not job.paused:
        busy = Counter(it.batch_id for it in held if it.id not in crashed)
        here = Counter(
            it.batch_id for it in held if it.id not in crashed and _runner_of(it.holder) == _runner_of(holder)
        )
        sharing = max((peers or {}).get(job.agent, 1), 1)

        def free_in(batch_id: str, concurrency: int) -> int:
            return min(concurrency - busy[batch_id], -(-concurrency // sharing) - here[batch_id])

        due, claimed_now.next_due = _find_due(uow, job, free_in, room + 1)
        if len(due) > room:  # This job loop is full, so the job needs another one.
            uow.changes.woken.add(job_id)
        if due and job.version is None:
            job.version = agents[job.agent].version
        if ids.root_id(job.id) in due[:1]:  # The first pass of the job's function can read this time.
            job.started_at = job.started_at or uow.now
        claimed_now.claims = _take(uow, replace(job), holder, due[:room])
    return claimed_now


def _runner_of(holder: str) -> str:
    return holder.partition("@")[2]


def release(uow: UnitOfWork, job_id: str, case_ids: set[str]) -> None:
    if not case_ids:
        return
    uow.cases.load(case_ids)
    for case_id in case_ids:
        case = uow.cases[case_id]
        case.holder, case.due_at = None, uow.now
        if case.crashes < CRASHES_BEFORE_QUARANTINE:
            case.crashes += 1
    for hook in uow.extensions.all(GateHook):
        hook.passes_lost(uow, job_id, case_ids)
    uow.flush()


def _find_due(
    uow: UnitOfWork, job: JobState, free_in: Callable[[str, int], int], most: int
) -> tuple[list[str], int | None]:
    root = uow.cases[ids.root_id(job.id)]
    due, timers = [], []
    if root.holder is None and root.due_at is not None:
        if root.due_at > uow.now:
            timers.append(root.due_at)
        else:
            due.append(root.id)
    if job.case_count:
        for batch_id, concurrency in uow.db.execute(_OPEN_BATCHES, span(job.id)).all():
            free = min(free_in(batch_id, concurrency), most - len(due))
            if free <= 0:
                continue
            resuming = uow.db.execute(_RESUMING, {"batch": batch_id, "most": free}).all()
            ready = [case_id for case_id, due_at in resuming if due_at <= uow.now]
            timers += [due_at for _, due_at in resuming[len(ready) :]]
            if len(ready) < free:
                ready += uow.db.scalars(_NEW, {"batch": batch_id, "most": free - len(ready)}).all()
            due += ready
    return due, min(timers, default=None)


def _take(uow: UnitOfWork, job: JobState, holder: str, case_ids: list[str]) -> list[Claim]:
    if not case_ids:
        return []
    uow.cases.load(case_ids)
    claims, mission = [], replace(uow.missions[job.mission_id])
    for case_id, *description in sorted(bulk.select_by_id(uow.db, cases, _DESCRIPTION, case_ids)):
        case = uow.cases[case_id]
        claims.append(
            Claim(
                _lease(uow, case, holder),
                job,
                mission,
                case.lane,
                case.crashes,
                case.step_count,
                case.cost,
                *description,
            )
        )
    return claims


def _lease(uow: UnitOfWork, case: CaseState, holder: str) -> Lease:
    case.epoch += 1
    case.holder, case.due_at = holder, None
    case.started_at = case.started_at or uow.now
    uow.move(case, Status.ACTIVE)
    return Lease(case.id, case.epoch)


def count_crash_ahead(uow: UnitOfWork, lease: Lease) -> None:
    """Count a quarantined case's run as a crash before it starts. Progress sets the count back to zero."""
    uow.require_lease(lease).crashes += 1
