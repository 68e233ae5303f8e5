"""A step that hands its work to a job of another agent."""

from casework.core.ledger.changes import attempts, control, launching
from casework.core.ledger.changes.job_status import latest_child, report_to_parent
from casework.core.ledger.hooks import Ticket
from casework.core.ledger.rows import Lease, NewJob, StepRow
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids, limits
from casework.core.model.errors import AgentError
from casework.core.model.status import Status


def delegate(
    books: Books, lease: Lease, step: StepRow, ticket: Ticket, new: NewJob
) -> StepRow | attempts.Outdated:
    """Begin the step and start its job. When the step is retried, so is the job that it had."""
    parent = books.jobs[books.held(lease).job_id]
    if parent.depth >= limits.DELEGATION_DEPTH:
        raise AgentError(
            f"Delegations nest more than {limits.DELEGATION_DEPTH} deep at {step.title!r}. "
            "Check for agents that delegate to each other without end."
        )
    if (recorded := attempts.begin(books, lease, step, ticket)) is not step:
        return recorded
    books.flush()
    child_id = latest_child(books, step.id)
    if child_id is None or _needs_a_new_job(books, child_id):
        launching.insert_job(books, parent.mission_id, new, step.id)
    elif books.jobs[child_id].status == Status.FAILED:
        control.retry(books, child_id)
    else:
        report_to_parent(books, books.jobs[child_id], step.id)
    return step


def _needs_a_new_job(books: Books, child_id: str) -> bool:
    """Return whether the job was stopped, or failed at a controller, where Casework cannot retry it."""
    status, root = books.jobs[child_id].status, books.cases[ids.root_id(child_id)]
    return status == Status.CANCELLED or (status == Status.FAILED and books.driver_of(root) is not None)
