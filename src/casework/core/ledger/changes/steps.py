"""Record steps and their log lines."""

from casework.core.ledger import bulk, tables
from casework.core.ledger.rows import Lease, LogRow, StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.status import Status
from casework.core.model.undo import CaseUndo


def save(uow: UnitOfWork, lease: Lease, step: StepRow) -> None:
    """Write a step's row, which is also its checkpoint. Only its charges change its cost."""
    case = uow.require_lease(lease)
    uow.put_step(step)
    case.step_count = max(case.step_count, ids.number_of(step.id))
    if step.undo is not None and case.undo is None:
        case.undo = CaseUndo.POSSIBLE
    if step.status != Status.ACTIVE:
        case.crashes = 0


def log(uow: UnitOfWork, lease: Lease, line: LogRow) -> None:
    uow.require_lease(lease)
    uow.put(tables.logs, line)


def stored(uow: UnitOfWork, step_id: str) -> StepRow:
    uow.flush()
    return StepRow(*bulk.select_by_id(uow.db_of(step_id), tables.steps, StepRow._fields, [step_id])[0])


def update_case(uow: UnitOfWork, lease: Lease, step: StepRow, title: str, metadata: str) -> None:
    save(uow, lease, step)
    uow.patch(tables.cases, lease.case_id, title=title, metadata=metadata)
