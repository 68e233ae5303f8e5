"""Deleting jobs with all their data, and what else has outlived its use."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select

from casework.core.ledger import tables
from casework.core.ledger.columns import within
from casework.core.ledger.hooks import JobHook
from casework.core.ledger.queries.jobs import family
from casework.core.ledger.tables import file_uses, files, outputs
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids
from casework.core.model.clock import DAY
from casework.core.model.errors import Conflict
from casework.core.model.status import OPEN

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


class Leavings(NamedTuple):
    """Content that the deleted rows pointed to, and which other rows may still."""

    blobs: set[str]
    last_used: int


def delete_job(books: Books, job_id: str) -> Leavings:
    """What it cost stays in its mission's total and in the budgets, since that was spent."""
    members = _deletable(books, job_id)
    books.flush()
    last = select(func.max(tables.cases.c.ended_at)).where(within(tables.cases.c.id, job_id))
    left = Leavings(set(), books.db.scalar(last) or 0)
    used = books.db.scalars(select(file_uses.c.file_id).where(file_uses.c.holder_id.in_(members))).all()
    for member in members:
        books.recount_job(books.jobs[member], books.jobs[member].status, None)
        stored = select(outputs.c.blob).where(within(outputs.c.id, member), outputs.c.blob.is_not(None))
        left.blobs.update(books.db.scalars(stored))
        for column in _INSIDE_A_JOB:
            books.db.execute(delete(column.table).where(within(column, member)))
        for column in (
            tables.job_inputs.c.job_id,
            file_uses.c.holder_id,
            tables.jobs.c.id,
        ):
            books.db.execute(delete(column.table).where(column == member))
        for hook in books.extensions.all(JobHook):
            hook.delete_job(books, member)
        books.forget(member)
    left.blobs.update(_delete_unused_files(books, files.c.id.in_(used)))
    return left


def tidy(books: Books) -> None:
    _delete_unused_files(books, files.c.created_at < books.now - DAY)
    for hook in books.extensions.all(JobHook):
        hook.delete_expired(books)


def _deletable(books: Books, job_id: str) -> list[str]:
    if (step_id := books.jobs[job_id].parent_step_id) is not None:
        raise Conflict(f"Job {job_id} is part of job {ids.job_of(step_id)}. Delete that one.")
    members = family(books.db, job_id)
    for member in members:
        running = books.cases[ids.root_id(member)].status in OPEN and not books.jobs[member].draft
        if running or any(books.totals(member)[status] for status in OPEN):
            raise Conflict(f"Job {member} has open work. Stop it first, and then delete it.")
        for hook in books.extensions.all(JobHook):
            hook.check_delete(books, member)
    return members


def _delete_unused_files(books: Books, chosen: ColumnElement[bool]) -> list[str]:
    unused = chosen & files.c.id.not_in(select(file_uses.c.file_id))
    blobs = books.db.scalars(select(files.c.blob).where(unused)).all()
    books.db.execute(delete(files).where(unused))
    return list(blobs)
