"""Deleting jobs with all their data, and what else has outlived its use."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, update

from casework.ledger import tables
from casework.ledger.books import Books
from casework.ledger.changes.cancelling import cancel_job
from casework.ledger.changes.settling import settle
from casework.ledger.queries.jobs import family
from casework.ledger.tables import credentials, file_uses, files, messages, outputs, within
from casework.model import ids
from casework.model.clock import DAY
from casework.model.errors import Conflict
from casework.model.failure import Failure
from casework.model.status import OPEN, Status

_INSIDE_A_JOB = (
    tables.batches.c.id,
    tables.cases.c.id,
    tables.steps.c.id,
    tables.calls.c.case_id,
    tables.warnings.c.id,
    tables.logs.c.step_id,
    tables.outputs.c.id,
    tables.questions.c.step_id,
    tables.waits.c.step_id,
    tables.events.c.id,
    tables.charges.c.id,
    tables.reservations.c.id,
    tables.decisions.c.id,
    tables.exchanges.c.step_id,
    tables.thread_messages.c.id,
    tables.reported_cases.c.id,
    tables.errands.c.id,
)
_MESSAGE_DAYS = 30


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
            tables.threads.c.id,
            tables.reported_jobs.c.id,
            tables.jobs.c.id,
        ):
            books.db.execute(delete(column.table).where(column == member))
        books.db.execute(update(tables.schedules).filter_by(last_job_id=member).values(last_job_id=None))
        books.db.execute(delete(tables.budgets).filter_by(id=f"jobs/{member}"))
        books.forget(member)
    left.blobs.update(_delete_unused_files(books, files.c.id.in_(used)))
    return left


def delete_thread(books: Books, job_id: str) -> Leavings:
    """Whatever is going on in it."""
    cancel_job(books, books.jobs[job_id].id, Failure(type="Stopped", message="The thread was deleted."))
    settle(books)
    return delete_job(books, job_id)


def tidy(books: Books) -> None:
    _delete_unused_files(books, files.c.created_at < books.now - DAY)
    books.db.execute(delete(credentials).where(credentials.c.expires_at < books.now))
    books.db.execute(delete(tables.reservations).where(tables.reservations.c.expires_at < books.now))
    books.db.execute(
        delete(tables.sent_forms).where(tables.sent_forms.c.at < books.now - _MESSAGE_DAYS * DAY)
    )
    old = messages.c.created_at < books.now - _MESSAGE_DAYS * DAY
    books.db.execute(delete(messages).where(old, messages.c.due_at.is_(None)))


def _deletable(books: Books, job_id: str) -> list[str]:
    if (step_id := books.jobs[job_id].parent_step_id) is not None:
        raise Conflict(f"Job {job_id} is part of job {ids.job_of(step_id)}. Delete that one.")
    members = family(books.db, job_id)
    for member in members:
        running = books.cases[ids.root_id(member)].status in OPEN and not books.jobs[member].draft
        if running or any(books.totals(member)[status] for status in OPEN):
            raise Conflict(f"Job {member} has open work. Stop it first, and then delete it.")
        is_stopped = books.jobs[member].status == Status.CANCELLED
        if is_stopped and books.jobs[member].follow_at is not None and not books.reported_jobs[member].stops:
            raise Conflict(f"The controller of job {member} has not yet been told to stop. Delete it later.")
    return members


def _delete_unused_files(books: Books, chosen: ColumnElement[bool]) -> list[str]:
    unused = chosen & files.c.id.not_in(select(file_uses.c.file_id))
    blobs = books.db.scalars(select(files.c.blob).where(unused)).all()
    books.db.execute(delete(files).where(unused))
    return list(blobs)
