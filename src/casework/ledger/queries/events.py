"""Finding the step that an event is for."""

from sqlalchemy import Connection, select

from casework.ledger.rows import WaitRow
from casework.ledger.tables import steps, waits, within
from casework.model.status import Status

OPEN_WAITS = select(waits).join(steps, steps.c.id == waits.c.step_id).where(steps.c.status == Status.ACTIVE)


def first_wait(db: Connection, outer_id: str, name: str) -> WaitRow | None:
    query = OPEN_WAITS.where(waits.c.name == name, within(waits.c.step_id, outer_id))
    row = db.execute(query.order_by(waits.c.step_id).limit(1)).first()
    return WaitRow(*row) if row else None
