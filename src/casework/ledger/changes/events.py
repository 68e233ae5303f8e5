"""Outside events. Each goes to one waiting step, or is kept for the first that comes to wait for it."""

from collections.abc import Sequence

from sqlalchemy import delete, insert, select, update

from casework.ledger.books import Books
from casework.ledger.changes import files, steps
from casework.ledger.queries.events import first_wait
from casework.ledger.rows import EventRow, Lease, StepRow, WaitRow
from casework.ledger.tables import events, waits, within
from casework.model import ids
from casework.model.errors import Conflict, Invalid
from casework.model.status import OPEN, Status


def deliver(books: Books, event: EventRow, file_ids: Sequence[str]) -> EventRow:
    """Gives the event as it is stored, which for a repeated idempotency key is the first one."""
    job_id = ids.job_of(event.id)
    if event.idempotency_key is not None and (earlier := _with_key(books, job_id, event)):
        return earlier
    target = books.cases[event.case_id or ids.root_id(job_id)]
    if target.status in (Status.COMPLETED, Status.CANCELLED):
        raise Conflict(f"{event.case_id or job_id} has ended as {target.status}, so it takes no event.")
    books.flush()
    if wait := first_wait(books.db, event.case_id or job_id, event.name):
        event = event._replace(step_id=wait.step_id)
        books.db.execute(delete(waits).where(waits.c.step_id == wait.step_id))
        books.complete_step(wait.step_id, event.data)
        books.wake(books.cases[ids.case_of(wait.step_id)])
    books.db.execute(insert(events).values(**event._asdict()))
    files.use(books, file_ids, job_id, books.jobs[job_id].mission_id)
    return event


def await_event(books: Books, lease: Lease, step: StepRow, wait: WaitRow) -> StepRow:
    """Record the step: as completed if its event came early, and else as waiting."""
    case = books.held(lease)
    early = books.db.execute(
        select(events.c.id, events.c.data)
        .where(events.c.name == wait.name, within(events.c.id, case.job_id), events.c.step_id.is_(None))
        .where(events.c.case_id.is_(None) | (events.c.case_id == case.id))
        .order_by(events.c.id)
        .limit(1)
    ).first()
    if early is None:
        books.put(waits, wait)
    else:
        books.db.execute(update(events).where(events.c.id == early.id).values(step_id=step.id))
        step = step._replace(status=Status.COMPLETED, result=early.data, ended_at=books.now)
    steps.save(books, lease, step)
    return step


def expire(books: Books, lease: Lease, ended: StepRow) -> StepRow:
    """End a wait whose time is up as `ended`, unless its event came first. Gives the step."""
    books.held(lease)
    if (step := steps.stored(books, ended.id)).status not in OPEN:
        return step
    books.db.execute(delete(waits).where(waits.c.step_id == step.id))
    steps.save(books, lease, ended)
    return ended


def _with_key(books: Books, job_id: str, event: EventRow) -> EventRow | None:
    same_key = select(events).where(events.c.idempotency_key == event.idempotency_key)
    if (row := books.db.execute(same_key.where(within(events.c.id, job_id))).first()) is None:
        return None
    if (row.case_id, row.name, row.data) != (event.case_id, event.name, event.data):
        raise Invalid(
            f"The Idempotency-Key {event.idempotency_key!r} came with a different event before. "
            "Send the same body again, or use a new key."
        )
    return EventRow(*row)
