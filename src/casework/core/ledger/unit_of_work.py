"""The unit of work is the ledger as one commit's changes see it.

Counts and costs are added up here and nowhere else.
"""

import json
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from dataclasses import fields
from typing import Any, NamedTuple, Self, cast

from sqlalchemy import Connection, Table

from casework.core.extensions import Extensions
from casework.core.ledger import bulk, tables
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.identity_map import IdentityMap
from casework.core.ledger.job_rows import JobRows
from casework.core.ledger.mission_totals import MissionTotals
from casework.core.ledger.rows import CaseDescription, Lease, StepRow
from casework.core.ledger.states import CaseState, JobState, MissionState
from casework.core.ledger.transactions import Locking, Transaction
from casework.core.ledger.working_set import WorkingSet
from casework.core.model import ids
from casework.core.model.errors import CaseworkError
from casework.core.model.status import OPEN, Status

_MISSION_COLUMNS = tuple(it.name for it in fields(MissionState))
_CHECK_POLICY = "SELECT casework_require(policy = %s, 'JOBS') FROM missions WHERE id = %s"


class LeaseLost(CaseworkError):
    """The pass has lost its case, to a stop or to a later pass."""


class Payer(NamedTuple):
    """Everything that a charge counts against.

    Each job is a payer. Work that belongs to no job lists a payer of its own among the extensions.
    """

    id: str
    """The ids of its charges and reservations begin with this. It is as long as a job's id."""
    title: str
    mission_id: str
    """This is the empty string for work that is in no mission."""
    agents: tuple[str, ...]
    """The agent that did the work comes first, followed by those that delegated it."""
    job_ids: tuple[str, ...] = ()
    """The job that did the work comes first, followed by those that delegated it."""


class CommitState:
    """What a feature keeps in memory during one commit, such as the rows that it has loaded."""

    def __init__(self, uow: "UnitOfWork") -> None:
        """Prepare the state. This is called when a change first asks for it."""

    @classmethod
    def of(cls, uow: "UnitOfWork") -> Self:
        """Return this commit's instance, making it if needed."""
        if cls not in uow.states:
            uow.states[cls] = cls(uow)
        return cast(Self, uow.states[cls])

    def flush(self) -> None:
        """Write what has changed in memory to the database."""

    def flush_totals(self) -> None:
        """Write to rows that many jobs share. This comes last, so that they are locked only briefly."""

    def forget_job(self, job_id: str) -> None:
        """Drop what is held about a job that has been deleted."""


class CaseDriver(ABC):
    """Something other than a runner that moves cases forward, so that they have no passes."""

    key: str
    """This driver has the cases of the batch with this key, and a job's root case whose lane is this."""

    @abstractmethod
    def wake(self, uow: "UnitOfWork", case: CaseState) -> None:
        """Note that something has happened which the case may be waiting for."""


class UnitOfWork:
    """The transaction and the loaded rows of one commit. A change may read, decide and write, as if no other
    commit ran at the same time.

    What a change uses decides what the commit locks. `jobs`, `batches`, `cases`, `put` and `patch` work in
    memory. `db_of` locks one job, and `db` locks the whole ledger.

    Call `flush` before a statement of your own that must see what was changed in memory. A change that
    refuses must do so before it changes anything. A change may be applied several times until one commit
    takes effect.
    """

    def __init__(
        self,
        transaction: Transaction,
        working_set: WorkingSet,
        commit_id: str,
        now: int,
        extensions: Extensions,
    ) -> None:
        self.transaction, self.now, self.extensions = transaction, now, extensions
        self.job_rows = rows = JobRows(transaction, working_set, commit_id)
        self.jobs, self.batches, self.cases = rows.jobs, rows.batches, rows.cases
        self.missions = IdentityMap(transaction, tables.missions, MissionState, "mission")
        """Use this to edit a mission, and `mission` to read one."""
        self.states: dict[type[CommitState], CommitState] = {}
        self.changes = ChangeSet(id=commit_id)
        self.size = 0
        """This is roughly how many bytes the changes have written so far."""
        self.jobs_to_update: set[str] = set()
        """These are jobs whose status may have changed."""
        self.batches_with_ended_cases: set[tuple[str, str]] = set()
        """A case has ended in each of these batches, which are given by their job's id and their own key."""
        self.cases_written_in_bulk: list[str] = []
        """Statements have added or changed these cases, which `cases` has therefore not loaded."""
        self._counts: dict[str, defaultdict[str, Counter[str]]] = {}
        self._puts: defaultdict[tuple[Table, bulk.Columns], list[bulk.Values]] = defaultdict(list)
        self._patches: defaultdict[tuple[Table, bulk.Columns], list[bulk.Values]] = defaultdict(list)
        self._payers = {payer.id: payer for payer in extensions.all(Payer)}
        self._working_set = working_set
        self._missions_read: dict[str, MissionState] = {}
        self._mission_totals: defaultdict[str, MissionTotals] = defaultdict(MissionTotals)

    @property
    def has_locked_ledger(self) -> bool:
        return self.transaction.locking is Locking.LEDGER

    @property
    def db(self) -> Connection:
        """Return the connection for statements about anything. No other commit runs until this one ends."""
        self.lock_ledger()
        return self.transaction.connection()

    def lock_ledger(self) -> None:
        """Keep out every other commit, and write what has been added to shared totals so far."""
        self.transaction.lock_ledger()
        self._flush_totals()

    def db_of(self, inner_id: str) -> Connection:
        """Return the connection for statements about the rows of one job, which is or holds `inner_id`."""
        self.job_rows.use([ids.job_of(inner_id)])
        return self.transaction.connection()

    def mission(self, mission_id: str) -> MissionState:
        """Return a mission that the change only reads. The commit fails if it has been edited since."""
        if self.has_locked_ledger:
            return self.missions[mission_id]
        if mission_id not in self._missions_read:
            if (mission := self._working_set.missions.pop(mission_id, None)) is None:
                db = self.transaction.committed()
                rows = bulk.select_by_id(db, tables.missions, _MISSION_COLUMNS, [mission_id])
                mission = MissionState(*rows[0]) if rows else self.missions[mission_id]
            self.transaction.check_first(_CHECK_POLICY, [mission.policy, mission_id])
            self._missions_read[mission_id] = mission
        return self._missions_read[mission_id]

    def require_lease(self, lease: Lease) -> CaseState:
        """Return the case of a pass, or raise `LeaseLost` if the pass may no longer write to it."""
        case = self.cases.get(lease.case_id)
        if case is None or case.epoch != lease.epoch or case.holder is None:
            raise LeaseLost(f"Case {lease.case_id} is no longer at epoch {lease.epoch}.")
        self.changes.changed.add(case.job_id)
        return case

    def put(self, table: Table, row: NamedTuple) -> None:
        """Insert a row, or replace the one with its key."""
        self._puts[table, row._fields].append(row)
        self.size += bulk.size_of(row)

    def put_step(self, step: StepRow) -> None:
        self._puts[tables.steps, step._fields].append(step)
        self.size += len(step.result or "") + len(step.exact or "")
        if step.status not in OPEN:
            self.changes.ended.append((step.id, step.status))

    def complete_step(self, step_id: str, result: str) -> None:
        """Mark a waiting step as completed and store its result."""
        self.patch(tables.steps, step_id, status=Status.COMPLETED, result=result, ended_at=self.now)
        self.changes.ended.append((step_id, Status.COMPLETED))

    def patch(self, table: Table, row_id: str, **values: Any) -> None:
        """Set columns that are not tracked."""
        self._patches[table, tuple(values)].append((*values.values(), row_id))
        self.size += bulk.size_of(values.values())
        if table is tables.cases and not values.keys().isdisjoint(CaseDescription._fields):
            self.job_rows.kept(ids.job_of(row_id)).descriptions.pop(row_id, None)
            self.job_rows.note_written(ids.job_of(row_id))

    def counts(self, job_id: str) -> defaultdict[str, Counter[str]]:
        """Return the numbers of a job's cases by lane and status. Changes to them are written back."""
        if job_id not in self._counts:
            stored = json.loads(self.jobs[job_id].counts)
            self._counts[job_id] = defaultdict(Counter, {lane: Counter(n) for lane, n in stored.items()})
        return self._counts[job_id]

    def totals(self, job_id: str) -> Counter[str]:
        return sum(self.counts(job_id).values(), Counter())

    def recount(self, batch_id: str, lane: str, old: str | None, new: str, number: int = 1) -> None:
        """Count `number` cases of a batch as `new` in place of `old`."""
        job_id = ids.job_of(batch_id)
        counts = self.counts(job_id)[lane]
        counts[new] += number
        if old is not None:
            counts[old] -= number
        if opened := (new in OPEN) - (old in OPEN):
            (batch := self.batches[batch_id]).open_count += opened * number
            if opened < 0:
                self.batches_with_ended_cases.add((job_id, batch.key))
        self.jobs_to_update.add(job_id)

    def recount_job(self, job: JobState, old: str | None, new: str | None) -> None:
        counts = self._mission_totals[job.mission_id].jobs
        counts.update([new] if new else [])
        counts.subtract([old] if old else [])

    def forget(self, job_id: str) -> None:
        """Drop all that is held in memory about a job that has been deleted."""
        self.jobs_to_update.discard(job_id)
        self._counts.pop(job_id, None)
        self.changes.changed.add(job_id)
        self.changes.status_changed.add(job_id)
        self.job_rows.forget(job_id)
        for state in self.states.values():
            state.forget_job(job_id)

    def move(self, case: CaseState, status: Status) -> None:
        """Give a case a new status."""
        if case.batch_id is not None and case.status != status:
            self.recount(case.batch_id, case.lane, case.status, status)
            if status not in OPEN:
                self.changes.ended.append((case.id, status))
        case.status = status
        case.ended_at = None if status in OPEN else self.now
        self.jobs_to_update.add(case.job_id)

    def wake(self, case: CaseState) -> None:
        """Ask for a pass of a case that has begun and not ended. If one is under way, another follows it."""
        if case.status not in (Status.ACTIVE, Status.AWAITING):
            return
        self.move(case, Status.ACTIVE)
        if driver := self.driver_of(case):
            driver.wake(self, case)
        else:
            case.due_at = min(case.due_at or self.now, self.now)
            self.changes.woken.add(case.job_id)

    def driver_of(self, case: CaseState) -> CaseDriver | None:
        """Return what drives the case, or None for an ordinary case, which runners run in passes."""
        key = case.lane if case.batch_id is None else self.batches[case.batch_id].key
        return next((driver for driver in self.extensions.all(CaseDriver) if driver.key == key), None)

    def tell_job(self, case: CaseState) -> None:
        """Wake the job's function if it waits for this case, which has ended."""
        if case.batch_id is not None and (case.watched or not self.batches[case.batch_id].open_count):
            self.wake(self.cases[ids.root_id(case.job_id)])

    def spend(self, step_id: str | None, nanos: int, unpriced: int) -> None:
        """Add to the cost of a step, its case, its job, its mission and whatever delegated the job."""
        totals: list[CaseState | JobState] = []
        while step_id is not None:
            self.patch(tables.steps, step_id, cost=nanos, unpriced=unpriced)
            job = self.jobs[ids.job_of(step_id)]
            totals += [self.cases[ids.case_of(step_id)], job]
            self.changes.changed.add(job.id)
            step_id = job.parent_step_id
        for total in (*totals, self._mission_totals[job.mission_id]):
            total.cost += nanos
            total.unpriced += unpriced

    def payer(self, inner_id: str) -> Payer:
        """Return the payer of a job, or of the case, step or charge with this id."""
        if (job_id := ids.job_of(inner_id)) not in self._payers:
            chain = [job := self.jobs[job_id]]
            while (step_id := chain[-1].parent_step_id) is not None:
                chain.append(self.jobs[ids.job_of(step_id)])
            agents, job_ids = tuple(dict.fromkeys(it.agent for it in chain)), tuple(it.id for it in chain)
            self._payers[job_id] = Payer(job_id, job.title, job.mission_id, agents, job_ids)
        return self._payers[job_id]

    def flush(self) -> None:
        for job_id, counts in self._counts.items():
            self.jobs[job_id].counts = json.dumps({lane: +n for lane, n in counts.items() if +n})
        for (table, columns), rows in self._puts.items():
            bulk.upsert(self.transaction, table, columns, rows)
        for (table, columns), rows in self._patches.items():
            bulk.update_by_id(self.transaction, table, columns, rows)
        self._puts.clear()
        self._patches.clear()
        self.job_rows.flush()
        self.missions.flush()
        for state in self.states.values():
            state.flush()

    def commit(self) -> None:
        self.flush()
        self._flush_totals()
        self.transaction.commit()
        self.job_rows.keep(self.changes.woken)
        self._working_set.missions |= self._missions_read | {it.id: it for it in self.missions.loaded()}

    def _flush_totals(self) -> None:
        # Commits that lock shared rows in the same order cannot deadlock on them.
        for state in sorted(self.states.values(), key=lambda it: type(it).__name__):
            state.flush_totals()
        for mission_id in sorted(self._mission_totals):
            self._mission_totals.pop(mission_id).write(self.transaction, mission_id)
