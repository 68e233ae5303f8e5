"""Add cases to a job."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import select

from casework.core.ledger import bulk
from casework.core.ledger.changes import files
from casework.core.ledger.rows import NEW, BatchPlan, CaseDescription, Lease, NewCase
from casework.core.ledger.states import BatchState, CaseState, JobState
from casework.core.ledger.tables import cases
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.errors import TooLarge
from casework.core.model.status import OPEN, Status

_FRESH: dict[str, Any] = {
    "status": Status.PENDING,
    "due_at": NEW,
    "watched": False,
    **dict.fromkeys(("epoch", "crashes", "step_count", "cost"), 0),
}


def add_cases(
    uow: UnitOfWork,
    lease: Lease,
    batch_id: str,
    plan: BatchPlan,
    new: Sequence[NewCase],
    seal: bool,
    job_round: int,
) -> tuple[BatchState, int]:
    """Add cases to a batch, which is made if it is new. Return the batch and the first case's number.

    `job_round` is the round that the pass has seen, which may be behind the job's by now.
    """
    _, first = add_to(uow, uow.jobs[uow.require_lease(lease).job_id], batch_id, plan, new, seal)
    if seal:
        uow.batches[batch_id].round = job_round
    return replace(uow.batches[batch_id]), first


def check_case_count(number: int) -> None:
    if number > limits.CASES_PER_JOB:
        raise TooLarge(f"A job has at most {limits.CASES_PER_JOB:,} cases. Split the work into several jobs.")


def add_action(uow: UnitOfWork, job_id: str, new: NewCase, concurrency: int, file_ids: Sequence[str]) -> str:
    """Add the case that runs an action, or find the one that has its key. The job may have ended."""
    job, batch_id = uow.jobs[job_id], ids.actions_id(job_id)
    if new.key is not None:
        same = select(cases.c.id).filter_by(job_id=job_id, lane=new.lane, key=new.key)
        if (earlier := uow.db_of(job_id).scalar(same)) is not None:
            return str(earlier)
    _, number = add_to(uow, job, batch_id, BatchPlan("actions", concurrency), [new], False)
    files.use(uow, file_ids, job_id, job.mission_id)
    return ids.case_id(job_id, number)


def add_to(
    uow: UnitOfWork, job: JobState, batch_id: str, plan: BatchPlan, new: Sequence[NewCase], seal: bool
) -> tuple[BatchState, int]:
    check_case_count(job.case_count + len(new))
    if ids.number_of(batch_id) > job.batch_count or uow.batches.get(batch_id) is None:
        job.batch_count = max(job.batch_count, ids.number_of(batch_id))
        uow.job_rows.add_batch(BatchState(batch_id, *plan, sealed=False, halted=False, open_count=0, round=0))
    batch, first = uow.batches[batch_id], job.case_count + 1
    if not batch.halted:
        batch.sealed = seal
        job.case_count += len(new)
        insert_cases(uow, job.id, batch_id, first, new)
        for lane, number in Counter(case.lane for case in new).items():
            uow.recount(batch_id, lane, None, Status.PENDING, number)
    return replace(batch), first


def insert_cases(
    uow: UnitOfWork, job_id: str, batch_id: str | None, first: int, new: Sequence[NewCase]
) -> None:
    if new:
        columns = ("id", "job_id", "batch_id", *_FRESH, *NewCase._fields)
        shared = (job_id, batch_id, *_FRESH.values())
        rows = [(ids.case_id(job_id, number), *shared, *case) for number, case in enumerate(new, first)]
        bulk.upsert(uow.transaction, cases, columns, rows)
        uow.job_rows.keep_new_cases(job_id, len(new), _as_kept(job_id, batch_id, first, new))
        uow.size += sum(map(bulk.size_of, new))
        uow.cases_written_in_bulk += [str(row[0]) for row in rows]
        uow.changes.changed.add(job_id)
        uow.changes.woken.add(job_id)


def _as_kept(
    job_id: str, batch_id: str | None, first: int, new: Sequence[NewCase]
) -> Iterator[tuple[CaseState, CaseDescription]]:
    unset: dict[str, Any] = {"holder": None, "unpriced": 0, "started_at": None, "ended_at": None}
    for number, it in enumerate(new, first):
        yield (
            CaseState(ids.case_id(job_id, number), job_id, batch_id, it.lane, **_FRESH, **unset),
            CaseDescription(it.title, it.function, it.metadata, it.input, it.exact_input),
        )


def watch(uow: UnitOfWork, lease: Lease, case_id: str) -> bool:
    """Have the job's function woken when a case ends. False if it has ended already."""
    uow.require_lease(lease)
    case = uow.cases[case_id]
    case.watched = case.status in OPEN
    return case.watched
