"""Record what a controller says that a job has consumed, as steps of the job's own."""

from sqlalchemy import func, select

from casework.core.ledger.columns import within
from casework.core.ledger.rows import StepRow
from casework.core.ledger.tables import steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.status import Status
from casework.kinds.controllers.store.reports import OTHER_COSTS_STEP


def record(uow: UnitOfWork, job_id: str, key: str, title: str, result: str) -> str:
    """Return `accepted`, `duplicate` if the job has this key already, or `rejected` if it is full."""
    uow.flush()
    root_id, key = ids.root_id(job_id), f"consumption {key}"
    own = within(steps.c.id, root_id)
    if uow.db.scalar(select(steps.c.id).where(own, steps.c.key == key)) is not None:
        return "duplicate"
    last = uow.db.scalar(select(func.max(steps.c.id)).where(own))
    if (number := max(ids.number_of(last) if last else 0, OTHER_COSTS_STEP) + 1) > limits.STEPS_PER_CASE:
        return "rejected"
    row = StepRow(ids.step_id(root_id, number), key, "", 0, title, status=Status.COMPLETED, attempts=1)
    uow.put(steps, row._replace(started_at=uow.now, ended_at=uow.now, result=result))
    uow.changes.changed.add(job_id)
    return "accepted"
