"""Give one commit the rows of its jobs, from the working set or else from the database."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select, union

from casework.core.ledger import bulk, tables
from casework.core.ledger.columns import span, within
from casework.core.ledger.identity_map import IdentityMap, S
from casework.core.ledger.rows import CaseDescription
from casework.core.ledger.states import BatchState, CaseState, JobState
from casework.core.ledger.transactions import Locking, Transaction
from casework.core.ledger.working_set import CASES_KEPT_PER_JOB, DESCRIPTION_CHARS, KeptJob, WorkingSet
from casework.core.model import ids

_JOB_COLUMNS = tuple(it.name for it in fields(JobState))
_CHECK_FENCES = (
    "SELECT casework_require(count(*) = %s, 'JOBS') FROM "
    "(SELECT FROM jobs WHERE id = ANY(%s) AND id || fence = ANY(%s) ORDER BY id FOR NO KEY UPDATE) AS locked"
)
_CASES = select(*(tables.cases.c[it.name] for it in fields(CaseState)))
_SCHEDULED = union(
    _CASES.where(tables.cases.c.job_id == bindparam("job"), tables.cases.c.holder.is_not(None)),
    _CASES.where(within(tables.cases.c.batch_id), tables.cases.c.due_at.is_not(None)),
)


class JobRows:
    """The jobs that one commit uses. Each is locked, or has its fence checked, before anything is written."""

    def __init__(self, transaction: Transaction, working_set: WorkingSet, fence: str) -> None:
        self.jobs = _KeptRows(self, transaction, tables.jobs, JobState, "job")
        self.batches = _KeptRows(self, transaction, tables.batches, BatchState, "batch")
        self.cases = _KeptRows(self, transaction, tables.cases, CaseState, "case")
        self.used: dict[str, KeptJob | None] = {}
        """This has None for a job that does not exist."""
        self._transaction, self._working_set = transaction, working_set
        self._fence = fence
        self._written: set[str] = set()

    def use(self, job_ids: Iterable[str]) -> None:
        """Bring jobs into the commit, with at most one read for all of them."""
        if not (new := {it: self._working_set.take(it) for it in job_ids if it not in self.used}):
            return
        is_optimistic = self._transaction.locking is Locking.OPTIMISTIC
        if to_read := [job_id for job_id, kept in new.items() if kept is None or not is_optimistic]:
            lock = not is_optimistic
            rows = bulk.select_by_id(self._transaction.committed(), tables.jobs, _JOB_COLUMNS, to_read, lock)
            stored = {values[0]: JobState(*values) for values in rows}
            for job_id in to_read:
                if (job := stored.get(job_id)) is None:
                    new[job_id] = None
                elif (kept := new[job_id]) is None or kept.job.fence != job.fence:
                    new[job_id] = KeptJob(job, has_all_scheduled=not job.case_count)
        self.used |= new
        if is_optimistic and (jobs := [kept.job for kept in new.values() if kept]):
            fences = [job.id + job.fence for job in jobs]
            self._transaction.check_first(_CHECK_FENCES, [len(jobs), [job.id for job in jobs], fences])

    def kept(self, job_id: str) -> KeptJob:
        """Return what is in memory of a job that exists."""
        kept = self.used[self.jobs[job_id].id]
        assert kept is not None
        return kept

    def reader(self, job_ids: Collection[str]) -> Connection:
        """Return a connection on which these jobs' rows are as this commit has written them."""
        if self._written.isdisjoint(job_ids):
            return self._transaction.committed()
        return self._transaction.connection()

    def add_job(self, job: JobState, more: dict[str, Any]) -> None:
        """Insert a job. `more` has the columns that a `JobState` does not."""
        job.fence = self._fence
        self.used[job.id] = KeptJob(job, has_all_scheduled=True)
        self._insert(tables.jobs, job, more)

    def add_batch(self, batch: BatchState) -> None:
        self.kept(ids.job_of(batch.id)).batches[batch.id] = batch
        self._insert(tables.batches, batch, {})

    def keep_new_cases(
        self, job_id: str, number: int, new: Iterable[tuple[CaseState, CaseDescription]]
    ) -> None:
        """Note cases that have just been inserted, and keep them if the job is small enough."""
        kept = self.kept(job_id)
        self.note_written(job_id)
        if len(kept.cases) + number > CASES_KEPT_PER_JOB:
            kept.has_all_scheduled = False
            return
        for case, description in new:
            kept.cases[case.id] = case
            if bulk.size_of(description) <= DESCRIPTION_CHARS:
                kept.descriptions[case.id] = description

    def scheduled_cases(self, job_id: str, open_count: int) -> list[CaseState] | None:
        """Return every case that is held or has a time for its next pass, or None if there may be too many.

        The list may have other cases too. Get a case from `cases` before changing it.
        """
        if not (kept := self.kept(job_id)).has_all_scheduled:
            if open_count >= CASES_KEPT_PER_JOB:
                return None
            for row in self.reader([job_id]).execute(_SCHEDULED, span(job_id) | {"job": job_id}):
                kept.cases.setdefault(row.id, CaseState(*row))
            kept.has_all_scheduled = True
        return list(kept.cases.values())

    def descriptions(self, job_id: str, case_ids: Sequence[str]) -> dict[str, CaseDescription]:
        kept = self.kept(job_id).descriptions
        found = {it: kept[it] for it in case_ids if it in kept}
        if missing := [it for it in case_ids if it not in found]:
            rows = bulk.select_by_id(
                self.reader([job_id]), tables.cases, ("id", *CaseDescription._fields), missing
            )
            found |= {case_id: CaseDescription(*values) for case_id, *values in rows}
        return found

    def note_written(self, job_id: str) -> None:
        """Give a job a new fence, so that other processes drop what they have kept of it."""
        self._written.add(job_id)
        if (job := self.jobs.get(job_id)) is not None:
            job.fence = self._fence

    def reload_cases(self, job_id: str) -> None:
        """Take in what a statement has changed in a job's cases. Flush before that statement."""
        self.note_written(job_id)
        kept, in_use = self.kept(job_id), self.cases.reload(job_id)
        kept.cases, kept.descriptions, kept.has_all_scheduled = {it.id: it for it in in_use}, {}, False

    def forget(self, job_id: str) -> None:
        self.used[job_id] = None
        for rows in (self.cases, self.batches, self.jobs):
            rows.forget(job_id)

    def flush(self) -> None:
        for row_id in (*self.cases.flush(), *self.batches.flush(), *self.jobs.changed()):
            if row_id[: ids.JOB_ID_LENGTH] not in self._written:
                self.note_written(ids.job_of(row_id))
        self.jobs.flush()

    def keep(self, woken: Collection[str]) -> None:
        """Put the jobs that are running back into the working set, now that the commit has taken effect."""
        for case in self.cases.loaded():
            if case.holder is None and case.due_at is None and case.batch_id is not None:
                self.kept(case.job_id).cases.pop(case.id, None)
                self.kept(case.job_id).descriptions.pop(case.id, None)
        for batch in self.batches.loaded():
            if batch.sealed and not batch.open_count:
                self.kept(ids.job_of(batch.id)).batches.pop(batch.id, None)
        for kept in self.used.values():
            if kept is not None and (kept.job.owners or kept.job.id in woken):
                self._working_set.put(kept)

    def _insert(self, table: Table, row: JobState | BatchState, more: dict[str, Any]) -> None:
        columns = {it.name: getattr(row, it.name) for it in fields(row)} | more
        bulk.insert(self._transaction, table, columns)
        self.note_written(ids.job_of(row.id))


class _KeptRows(IdentityMap[S]):
    """An identity map whose rows come from the kept jobs where they can."""

    def __init__(
        self, job_rows: JobRows, transaction: Transaction, table: Table, state: type[S], noun: str
    ) -> None:
        super().__init__(transaction, table, state, noun)
        self._job_rows = job_rows

    def _fetch(self, row_ids: list[str]) -> list[S]:
        self._job_rows.use({ids.job_of(it) for it in row_ids})
        found: list[S] = []
        unknown: dict[str, dict[str, S]] = {}
        for row_id in row_ids:
            if (kept := self._job_rows.used[ids.job_of(row_id)]) is not None:
                if (row := (rows := kept.rows_of(self._table)).get(row_id)) is not None:
                    found.append(row)
                else:
                    unknown[row_id] = rows
        if unknown:
            db = self._job_rows.reader({ids.job_of(it) for it in unknown})
            for values in bulk.select_by_id(db, self._table, self._columns, list(unknown)):
                found.append(unknown[values[0]].setdefault(values[0], self._state(*values)))
        return found
