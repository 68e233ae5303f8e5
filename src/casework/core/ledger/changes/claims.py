"""Hand cases to a job loop. This is where a batch's limit on concurrency holds, across all runners."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Protocol, cast

from sqlalchemy import bindparam, select

from casework.core.ledger.changes.owners import release_crashed, set_owners
from casework.core.ledger.columns import span, within
from casework.core.ledger.queries.common import AnySelect
from casework.core.ledger.rows import NEW, CaseDescription, Lease, Owner, owners_of
from casework.core.ledger.states import BatchState, CaseState, JobState, MissionState
from casework.core.ledger.tables import batches, cases
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.status import OPEN, Status
from casework.core.model.undo import UNDOING

LARGE_BATCH = 16
"""Runners share a batch that has this many open cases, or more than its concurrency."""

_CASES = select(cases.c.id, cases.c.epoch, cases.c.holder, cases.c.batch_id, cases.c.due_at)
_HELD = _CASES.where(cases.c.job_id == bindparam("job"), cases.c.holder.is_not(None))
_OPEN_BATCHES = select(batches.c.id).where(within(batches.c.id), batches.c.open_count > 0)
_FREE = (
    _CASES.where(cases.c.batch_id == bindparam("batch"), cases.c.holder.is_(None))
    .order_by(cases.c.due_at, cases.c.id)
    .limit(bindparam("most"))
)
_RESUMING = _FREE.where(cases.c.due_at > NEW)
_NEW = _FREE.where(cases.c.due_at == NEW)


class Versioned(Protocol):
    version: int | None


class _Scheduled(Protocol):
    """What a claim reads of a case, from memory or from the database."""

    id: str
    epoch: int
    holder: str | None
    batch_id: str | None
    due_at: int | None


class ClaimRequest(NamedTuple):
    """What a job loop has, and what it can take."""

    running: set[Lease]
    """These are its passes. Any other case that is held in its name was lost in a crash."""
    room: int
    agents: Mapping[str, Versioned] | None
    """It runs these agents, and jobs that have their version. With None it is leaving, and takes nothing."""
    is_owner: bool = False
    """This is set if the slice was its own at its last claim."""
    replaces: str | None = None
    """This runner is gone, so the slice may be taken from it."""
    runner_count: int = 1
    linger: int = 0
    """It stays the owner for a timer that runs out within this time."""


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
    """For a job's own function this is the job's input, or the empty string if that has yet to be read."""
    exact_input: str | None
    is_undoing: bool


@dataclass
class ClaimResult:
    claims: list[Claim] = field(default_factory=list)
    lost: set[Lease] = field(default_factory=set)
    """These passes of the job loop no longer hold their case."""
    woken: set[Lease] = field(default_factory=set)
    """These passes are still running, and something that they may wait for has happened."""
    next_due: int | None = None
    """This says when the job's next timer runs out."""
    is_owner: bool = False
    """This is set if the slice is now the job loop's own. A loop that has nothing left to do gives it up."""
    replaced: bool = False
    """This is set if the slice has been taken from the job loop since its last claim."""
    other_owner: str | None = None
    """This runner owns the slice, which the job loop therefore did not get."""
    paused: bool = False


def claim(uow: UnitOfWork, owner: Owner, request: ClaimRequest) -> ClaimResult:
    """Make a job loop the owner of its slice, and start passes of the cases that are due."""
    if (job := uow.jobs.get(owner.job_id)) is None:
        return ClaimResult(lost=request.running)
    owners = owners_of(job.id, job.owners)
    if request.is_owner and owners.get(owner.slice) != owner:
        return ClaimResult(lost=request.running, replaced=True)
    if (current := owners.get(owner.slice, owner).runner_id) not in (owner.runner_id, request.replaces):
        return ClaimResult(lost=request.running, other_owner=current)
    owners[owner.slice] = owner

    search = _Search(uow, job)
    held = search.held()
    ours = {Lease(it.id, it.epoch) for it in held if it.holder == owner.holder}
    holders = {it.holder for it in owners.values()}
    crashed = {it.case_id for it in ours - request.running} | {
        it.id for it in held if it.holder not in holders
    }
    woken = {Lease(it.id, it.epoch) for it in held if it.due_at is not None}
    result = ClaimResult(lost=request.running - ours, woken=woken, paused=job.paused)
    held = [it for it in held if it.id not in crashed]
    release_crashed(uow, job.id, crashed)

    if (agents := request.agents) is None:
        if request.is_owner and not ours:
            uow.changes.woken.add(job.id)  # Another runner has to take up what is left.
    elif (job.agent in agents or job.version is not None) and not job.paused:
        due = _find_due(uow, search, owner, request, held)
        if due.is_over_room or (due.is_over_share and len(owners) < request.runner_count):
            uow.changes.slices_wanted.add(
                owner._replace(slice=next(n for n in count() if n not in owners)).name
            )
        if len(owners) == 1 and uow.driver_of(search.root) is None:
            uow.changes.woken.discard(job.id)  # Whatever has woken it so far has been seen.
        if due.case_ids and job.version is None:
            job.version = agents[job.agent].version
        result.claims, result.next_due = _take(uow, job, owner, due.case_ids), min(due.timers, default=None)

    is_due_soon = result.next_due is not None and result.next_due <= uow.now + request.linger
    result.is_owner = bool(ours & request.running or result.claims or is_due_soon)
    set_owners(uow, job, {number: it for number, it in owners.items() if it != owner or result.is_owner})
    return result


class _Search:
    """Finds a job's held and due cases: in memory, or in the database if the job has too many."""

    def __init__(self, uow: UnitOfWork, job: JobState) -> None:
        self._uow, self._job = uow, job
        self.root = uow.cases[ids.root_id(job.id)]
        totals = uow.totals(job.id)
        self._kept = uow.job_rows.scheduled_cases(job.id, sum(totals[it] for it in OPEN))
        self._free: defaultdict[str, list[CaseState]] = defaultdict(list)

    def held(self) -> Sequence[_Scheduled]:
        if self._kept is not None:
            return [it for it in self._kept if it.holder is not None]
        self._uow.flush()
        return self._rows(_HELD, job=self._job.id)

    def batches(self) -> list[BatchState]:
        """Return the batches that may have a case to run."""
        if self._kept is None:
            self._uow.flush()
            return self._uow.batches.several(
                [it.id for it in self._rows(_OPEN_BATCHES, **span(self._job.id))]
            )
        for case in self._kept:
            if case.due_at is not None and case.holder is None and case.batch_id is not None:
                self._free[case.batch_id].append(case)
        return self._uow.batches.several(sorted(self._free))

    def free(self, batch_id: str, most: int) -> tuple[list[str], list[int]]:
        """Return up to `most` due cases, those that resume first, and the times of later ones."""
        if self._kept is None:
            found = self._rows(_RESUMING, batch=batch_id, most=most)
            found = [*found, *self._rows(_NEW, batch=batch_id, most=most)]
        else:
            found = sorted(self._free[batch_id], key=lambda it: (it.due_at == NEW, it.due_at, it.id))
        now = self._uow.now
        times = [(it.id, it.due_at or NEW) for it in found]
        return [case_id for case_id, at in times if at <= now][:most], [at for _, at in times if at > now]

    def _rows(self, query: AnySelect, **values: object) -> Sequence[_Scheduled]:
        return cast(Sequence[_Scheduled], self._uow.db_of(self._job.id).execute(query, values).all())


@dataclass
class _Due:
    case_ids: list[str] = field(default_factory=list)
    timers: list[int] = field(default_factory=list)
    is_over_room: bool = False
    """This is set if more cases could run than the job loop has room for."""
    is_over_share: bool = False
    """This is set if more cases could run than are one runner's share."""


def _find_due(
    uow: UnitOfWork, search: _Search, owner: Owner, request: ClaimRequest, held: Sequence[_Scheduled]
) -> _Due:
    due, root = _Due(), search.root
    if root.holder is None and root.due_at is not None:
        if root.due_at > uow.now:
            due.timers.append(root.due_at)
        else:
            due.case_ids.append(root.id)
    busy = Counter(it.batch_id for it in held)
    busy_here = Counter(it.batch_id for it in held if it.holder == owner.holder)
    for batch in search.batches():
        if (free := min(batch.concurrency - busy[batch.id], request.room + 1 - len(due.case_ids))) > 0:
            ready, timers = search.free(batch.id, free)
            share = max(_share_of(batch, request.runner_count) - busy_here[batch.id], 0)
            due.case_ids += ready[:share]
            due.is_over_share |= len(ready) > share
            due.timers += timers
    due.is_over_room = len(due.case_ids) > request.room
    del due.case_ids[request.room :]
    return due


def _share_of(batch: BatchState, runner_count: int) -> int:
    """Return how many of a batch's cases one slice runs at once."""
    if runner_count == 1 or batch.open_count < min(LARGE_BATCH, batch.concurrency + 1):
        return batch.concurrency
    return math.ceil(min(batch.concurrency, batch.open_count) / runner_count)


def _take(uow: UnitOfWork, job: JobState, owner: Owner, case_ids: list[str]) -> list[Claim]:
    if not case_ids:
        return []
    root_id = ids.root_id(job.id)
    descriptions = uow.job_rows.descriptions(job.id, [it for it in case_ids if it != root_id])
    if root_id in case_ids:
        descriptions[root_id] = CaseDescription(job.title, "", "{}", uow.job_rows.kept(job.id).input, None)
        job.started_at = job.started_at or uow.now  # The first pass of the job's function can read this.
    claims, job, mission = [], copy(job), copy(uow.mission(job.mission_id))
    for case in uow.cases.several(sorted(case_ids)):
        case.epoch += 1
        case.holder, case.due_at = owner.holder, None
        case.started_at = case.started_at or uow.now
        uow.move(case, Status.ACTIVE)
        lease, description = Lease(case.id, case.epoch), descriptions[case.id]
        claims.append(
            Claim(
                lease,
                job,
                mission,
                case.lane,
                case.crashes,
                case.step_count,
                case.cost,
                *description,
                case.undo in UNDOING,
            )
        )
    return claims


def count_crash_ahead(uow: UnitOfWork, lease: Lease) -> None:
    """Count a quarantined case's run as a crash before it starts. Progress sets the count back to zero."""
    uow.require_lease(lease).crashes += 1
