"""Store outside events.

Each goes to one waiting step, or is kept for the first step that comes to wait for it.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select, update

from casework.core.ledger.changes import files
from casework.core.ledger.changes import steps as step_changes
from casework.core.ledger.columns import within
from casework.core.ledger.rows import Lease, StepRow
from casework.core.ledger.tables import steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.status import OPEN, Status
from casework.core.model.text import suggest
from casework.features.events.tables import EventRow, WaitRow, events, waits

_NAMES_COMPARED = 200

OPEN_WAITS = select(waits).join(steps, steps.c.id == waits.c.step_id).where(steps.c.status == Status.ACTIVE)


def deliver(uow: UnitOfWork, event: EventRow, file_ids: Sequence[str]) -> EventRow:
    """Store an event and return it. For a repeated idempotency key, return the first event with that key."""
    job_id = ids.job_of(event.id)
    if event.idempotency_key is not None and (earlier := _with_key(uow, job_id, event)):
        return earlier
    target = uow.cases[event.case_id or ids.root_id(job_id)]
    if target.status in (Status.COMPLETED, Status.CANCELLED):
        raise Conflict(f"{event.case_id or job_id} has ended as {target.status}, so it takes no event.")
    uow.flush()
    if wait := first_wait(uow.db_of(job_id), event.case_id or job_id, event.name):
        event = event._replace(step_id=wait.step_id)
        uow.db_of(job_id).execute(delete(waits).where(waits.c.step_id == wait.step_id))
        uow.complete_step(wait.step_id, event.data)
        uow.wake(uow.cases[ids.case_of(wait.step_id)])
    uow.db_of(job_id).execute(insert(events).values(**event._asdict()))
    files.use(uow, file_ids, job_id, uow.jobs[job_id].mission_id)
    return event


def await_event(uow: UnitOfWork, lease: Lease, step: StepRow, wait: WaitRow) -> StepRow:
    """Record the step: as completed if its event came early, and else as waiting."""
    case = uow.require_lease(lease)
    early = (
        uow.db_of(lease.case_id)
        .execute(
            select(events.c.id, events.c.data)
            .where(events.c.name == wait.name, within(events.c.id, case.job_id), events.c.step_id.is_(None))
            .where(events.c.case_id.is_(None) | (events.c.case_id == case.id))
            .order_by(events.c.id)
            .limit(1)
        )
        .first()
    )
    if early is None:
        uow.put(waits, wait)
    else:
        uow.db_of(lease.case_id).execute(
            update(events).where(events.c.id == early.id).values(step_id=step.id)
        )
        step = step._replace(status=Status.COMPLETED, result=early.data, ended_at=uow.now)
    step_changes.save(uow, lease, step)
    return step


def expire(uow: UnitOfWork, lease: Lease, ended: StepRow) -> StepRow:
    """End a wait whose time is up as `ended`, unless its event came first. Return the step."""
    uow.require_lease(lease)
    if (step := step_changes.stored(uow, ended.id)).status not in OPEN:
        return step
    uow.db_of(lease.case_id).execute(delete(waits).where(waits.c.step_id == step.id))
    step_changes.save(uow, lease, ended)
    return ended


def first_wait(db: Connection, outer_id: str, name: str) -> WaitRow | None:
    query = OPEN_WAITS.where(waits.c.name == name, within(waits.c.step_id, outer_id))
    row = db.execute(query.order_by(waits.c.step_id).limit(1)).first()
    return WaitRow(*row) if row else None


def open_wait(db: Connection, step_id: str) -> WaitRow | None:
    row = db.execute(OPEN_WAITS.where(waits.c.step_id == step_id)).first()
    return WaitRow(*row) if row else None


def unclaimed_event_warning(db: Connection, outer_id: str, name: str) -> str:
    """Say that no step of the job or case has taken the event, and which events its steps wait for."""
    awaited = OPEN_WAITS.with_only_columns(waits.c.name).where(within(waits.c.step_id, outer_id))
    names = set(db.scalars(awaited.limit(_NAMES_COMPARED))) - {name}
    text = f"No step has taken the event {name!r}. It is kept for the first step that waits for that name."
    return f"{text} Steps wait for other events. {suggest(name, names)}" if names else text


def _with_key(uow: UnitOfWork, job_id: str, event: EventRow) -> EventRow | None:
    same_key = select(events).where(events.c.idempotency_key == event.idempotency_key)
    if (row := uow.db_of(job_id).execute(same_key.where(within(events.c.id, job_id))).first()) is None:
        return None
    if (row.case_id, row.name, row.data) != (event.case_id, event.name, event.data):
        raise Invalid(
            f"The Idempotency-Key {event.idempotency_key!r} came with a different event before. "
            "Send the same body again, or use a new key."
        )
    return EventRow(*row)
