"""Recording steps, with their costs, outputs, log lines and edits of resources."""

from collections.abc import Mapping, Sequence

from casework.ledger import bulk, tables
from casework.ledger.books import Books, Stale
from casework.ledger.changes import resources
from casework.ledger.rows import Lease, LogRow, OutputRow, RowEdit, StepRow
from casework.model import ids
from casework.model.status import Status


def save(
    books: Books,
    lease: Lease,
    step: StepRow,
    spent: int = 0,
    outputs: Sequence[OutputRow] = (),
    edits: Mapping[str, Sequence[RowEdit]] | None = None,
) -> None:
    """Write a step's row, which is also its checkpoint. `spent` is what is new in `step.cost`."""
    try:
        case = books.held(lease)
    except Stale:
        _count_after_stop(books, lease, step, spent)
        raise
    books.put(tables.steps, step)
    for output in outputs:
        books.put(tables.outputs, output)
    for resource, rows in edits.items() if edits else ():
        job = books.jobs[case.job_id]
        resources.apply(books, job.mission_id, resource, rows, f"agent {job.agent}")
    case.step_count = max(case.step_count, ids.number_of(step.id))
    if step.status != Status.ACTIVE:
        case.crashes = 0
    if spent:
        books.spend(case, spent)


def _count_after_stop(books: Books, lease: Lease, step: StepRow, spent: int) -> None:
    """What a step had spent when it was stopped is still spent."""
    case = books.cases.get(lease.case_id)
    if spent and case and case.status == Status.CANCELLED and case.epoch == lease.epoch + 1:
        books.add_step_cost(step.id, spent)
        books.spend(case, spent)


def log(books: Books, lease: Lease, line: LogRow) -> None:
    books.held(lease)
    books.put(tables.logs, line)


def stored(books: Books, step_id: str) -> StepRow:
    books.flush()
    return StepRow(*bulk.select_by_id(books.db, tables.steps, StepRow._fields, [step_id])[0])
