"""Finding the step that an event is for."""

from sqlalchemy import Connection, select

from casework.ledger.rows import WaitRow
from casework.ledger.tables import steps, waits, within
from casework.model.status import Status
from casework.model.text import suggest

_NAMES_COMPARED = 200

OPEN_WAITS = select(waits).join(steps, steps.c.id == waits.c.step_id).where(steps.c.status == Status.ACTIVE)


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
