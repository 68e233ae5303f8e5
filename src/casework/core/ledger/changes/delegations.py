"""A step that hands its work to a job of another agent."""

from casework.core.ledger.changes import attempts, control, launching
from casework.core.ledger.changes.job_status import latest_child, report_to_parent
from casework.core.ledger.hooks import GateRequest
from casework.core.ledger.rows import Lease, NewJob, StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.errors import AgentError
from casework.core.model.status import Status


def delegate(
    uow: UnitOfWork, lease: Lease, step: StepRow, gate_request: GateRequest, new: NewJob
) -> StepRow | attempts.RulesChanged:
    """Begin the step and start its job. When the step is retried, so is the job that it had."""
    parent = uow.jobs[uow.require_lease(lease).job_id]
    if parent.depth >= limits.DELEGATION_DEPTH:
        raise AgentError(
            f"Delegations nest more than {limits.DELEGATION_DEPTH} deep at {step.title!r}. "
            "Check for agents that delegate to each other without end."
        )
    if (recorded := attempts.begin(uow, lease, step, gate_request)) is not step:
        return recorded
    uow.flush()
    child_id = latest_child(uow, step.id)
    if child_id is None or _needs_a_new_job(uow, child_id):
        launching.insert_job(uow, parent.mission_id, new, step.id)
    elif uow.jobs[child_id].status == Status.FAILED:
        control.retry(uow, child_id)
    else:
        report_to_parent(uow, uow.jobs[child_id], step.id)
    return step


def _needs_a_new_job(uow: UnitOfWork, child_id: str) -> bool:
    """Return whether the job was stopped, or failed at a controller, where Casework cannot retry it."""
    status, root = uow.jobs[child_id].status, uow.cases[ids.root_id(child_id)]
    return status == Status.CANCELLED or (status == Status.FAILED and uow.driver_of(root) is not None)
