"""Delete jobs with all their data, and what else has outlived its use."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select

from casework.core.ledger import tables
from casework.core.ledger.columns import within
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.queries.jobs import with_delegated_jobs
from casework.core.ledger.tables import file_uses, files, outputs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.clock import DAY
from casework.core.model.errors import Conflict
from casework.core.model.status import OPEN

_RECEIPTS_KEPT = 30 * DAY
_INSIDE_A_JOB = (
    tables.batches.c.id,
    tables.cases.c.id,
    tables.steps.c.id,
    tables.calls.c.case_id,
    tables.warnings.c.id,
    tables.logs.c.step_id,
    tables.outputs.c.id,
    tables.questions.c.step_id,
    tables.charges.c.id,
    tables.exchanges.c.step_id,
)


class OrphanedBlobs(NamedTuple):
    """The blobs that deleted rows pointed to. Other rows may still point to some of them."""

    blobs: set[str]
    last_used: int


def delete_job(uow: UnitOfWork, job_id: str) -> OrphanedBlobs:
    """Delete a job with all its rows and the jobs that it delegated.

    What it cost stays in its mission's total and in the budgets, since that was spent.
    """
    members = _deletable(uow, job_id)
    uow.flush()
    last = select(func.max(tables.cases.c.ended_at)).where(within(tables.cases.c.id, job_id))
    left = OrphanedBlobs(set(), uow.db.scalar(last) or 0)
    used = uow.db.scalars(select(file_uses.c.file_id).where(file_uses.c.holder_id.in_(members))).all()
    for member in members:
        uow.recount_job(uow.jobs[member], uow.jobs[member].status, None)
        stored = select(outputs.c.blob).where(within(outputs.c.id, member), outputs.c.blob.is_not(None))
        left.blobs.update(uow.db.scalars(stored))
        for column in _INSIDE_A_JOB:
            uow.db.execute(delete(column.table).where(within(column, member)))
        for column in (
            tables.job_inputs.c.job_id,
            file_uses.c.holder_id,
            tables.jobs.c.id,
        ):
            uow.db.execute(delete(column.table).where(column == member))
        for hook in uow.extensions.all(JobHook):
            hook.delete_job(uow, member)
        uow.forget(member)
    left.blobs.update(_delete_unused_files(uow, files.c.id.in_(used)))
    return left


def delete_expired(uow: UnitOfWork) -> None:
    _delete_unused_files(uow, files.c.created_at < uow.now - DAY)
    uow.db.execute(delete(tables.receipts).where(tables.receipts.c.at < uow.now - _RECEIPTS_KEPT))
    for hook in uow.extensions.all(JobHook):
        hook.delete_expired(uow)


def _deletable(uow: UnitOfWork, job_id: str) -> list[str]:
    if (step_id := uow.jobs[job_id].parent_step_id) is not None:
        raise Conflict(f"Job {job_id} is part of job {ids.job_of(step_id)}. Delete that one.")
    members = with_delegated_jobs(uow.db, job_id)
    for member in members:
        running = uow.cases[ids.root_id(member)].status in OPEN and not uow.jobs[member].draft
        if running or any(uow.totals(member)[status] for status in OPEN):
            raise Conflict(f"Job {member} has open work. Stop it first, and then delete it.")
        for hook in uow.extensions.all(JobHook):
            hook.check_delete(uow, member)
    return members


def _delete_unused_files(uow: UnitOfWork, chosen: ColumnElement[bool]) -> list[str]:
    unused = chosen & files.c.id.not_in(select(file_uses.c.file_id))
    blobs = uow.db.scalars(select(files.c.blob).where(unused)).all()
    uow.db.execute(delete(files).where(unused))
    return list(blobs)
