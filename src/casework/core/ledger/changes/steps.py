"""Recording steps and their log lines."""

from casework.core.ledger import bulk, tables
from casework.core.ledger.rows import Lease, LogRow, StepRow
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids
from casework.core.model.status import Status


def save(books: Books, lease: Lease, step: StepRow) -> None:
    """Write a step's row, which is also its checkpoint. Only its charges change its cost."""
    case = books.held(lease)
    books.put_step(step)
    case.step_count = max(case.step_count, ids.number_of(step.id))
    if step.status != Status.ACTIVE:
        case.crashes = 0


def log(books: Books, lease: Lease, line: LogRow) -> None:
    books.held(lease)
    books.put(tables.logs, line)


def stored(books: Books, step_id: str) -> StepRow:
    books.flush()
    return StepRow(*bulk.select_by_id(books.db, tables.steps, StepRow._fields, [step_id])[0])
