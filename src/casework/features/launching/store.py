"""Store a new job together with its budget."""

from collections.abc import Sequence

from casework.core.ledger.changes import audit
from casework.core.ledger.changes.launching import create
from casework.core.ledger.queries.jobs import started_with
from casework.core.ledger.rows import NewJob
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.status import Status
from casework.features.budgets import store as budget_store
from casework.features.budgets.models import Allowance


def create_with_budget(
    uow: UnitOfWork, mission_id: str, new: NewJob, file_ids: Sequence[str], budget: Allowance | None
) -> tuple[str, Status]:
    """Make a job together with its own budget, so that the budget holds from the job's first step."""
    if budget is None:
        return create(uow, mission_id, new, file_ids)
    if new.idempotency_key and (found := started_with(uow.db, new.idempotency_key, new.request_digest)):
        return found
    job_id, status = create(uow, mission_id, new, file_ids)
    budget_store.put(uow, f"jobs/{job_id}", mission_id, budget, new.started_by)
    detail = budget.model_dump(mode="json")
    audit.record(uow, audit.AuditEntry(new.started_by, "budget.set", job_id, mission_id, detail))
    return job_id, status
