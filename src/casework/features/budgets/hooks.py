"""Plugs the budgets into the gate, the charges, the deletion of jobs and the console's pages."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Executable, delete, select, update

from casework.core.ledger.columns import within
from casework.core.ledger.hooks import (
    ChargeListener,
    CommitListener,
    CostChange,
    GateHook,
    GateRequest,
    IdFilter,
    JobHook,
)
from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.ledger.rows import Lease, StepRow
from casework.core.ledger.unit_of_work import Payer, UnitOfWork
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.workspace.actor import Actor
from casework.features.budgets import budget_queue, service
from casework.features.budgets.assumed_room import AssumedRoom
from casework.features.budgets.tables import budgets, holds, reservations
from casework.features.budgets.tracker import BudgetTracker
from casework.web.extensions import PageExtension

_TIME_TO_SETTLE = 30 * SECOND
"""The reservation of a stopped step waits this long for its runner to say what the step spent."""


def _accounts(uow: UnitOfWork) -> BudgetTracker | AssumedRoom:
    """Return what counts a commit's reservations and charges against the budgets."""
    return BudgetTracker.of(uow) if uow.has_locked_ledger else AssumedRoom.of(uow)


class BudgetGate(GateHook):
    """Holds back a step for which a budget has no room, and reserves the estimate of one that may run."""

    def check(self, uow: UnitOfWork, step: StepRow, gate_request: GateRequest) -> None:
        if gate_request.max_cost.unpriced is not None and uow.has_locked_ledger:
            budget_queue.refuse_unpriced(uow, ids.job_of(step.id), gate_request.max_cost.unpriced)

    def hold_before(
        self, uow: UnitOfWork, lease: Lease, step: StepRow, gate_request: GateRequest
    ) -> StepRow | None:
        if uow.has_locked_ledger:
            return budget_queue.hold(uow, lease, step, gate_request.max_cost)
        AssumedRoom.of(uow).admit(ids.job_of(step.id), gate_request.max_cost)
        return None

    def attempt_began(self, uow: UnitOfWork, step: StepRow, gate_request: GateRequest) -> None:
        if gate_request.max_cost.reserves:
            _accounts(uow).reserve(
                ids.job_of(step.id), ids.attempt_id(step.id, step.attempts), gate_request.max_cost
            )

    def attempt_ended(self, uow: UnitOfWork, step: StepRow, reserved: bool) -> None:
        if reserved:
            _accounts(uow).release(ids.job_of(step.id), ids.attempt_id(step.id, step.attempts))

    def stop_holding(self, uow: UnitOfWork, step_id: str) -> None:
        budget_queue.drop(uow, step_id)

    def cancel_statements(self, chosen: IdFilter, now: ColumnElement[int]) -> list[Executable]:
        return [
            update(reservations).where(chosen(reservations.c.id)).values(expires_at=now + _TIME_TO_SETTLE),
            delete(holds).where(chosen(holds.c.step_id)),
        ]

    def passes_lost(self, uow: UnitOfWork, job_id: str, case_ids: Collection[str]) -> None:
        of_job = select(reservations.c.id).where(within(reservations.c.id, job_id))
        for reservation_id in uow.db_of(job_id).scalars(of_job).all():
            if ids.case_of(reservation_id) in case_ids:
                _accounts(uow).release(job_id, reservation_id)


class BudgetSpending(ChargeListener, CommitListener):
    """Counts charges against the budgets, and wakes the steps for which there is room again."""

    def count(self, uow: UnitOfWork, change: CostChange) -> None:
        (_accounts(uow) if change.is_new else BudgetTracker.of(uow)).spend(change)

    def refunded(self, uow: UnitOfWork, payers: Collection[Payer], by: str) -> None:
        affected = (budget for payer in payers for budget in BudgetTracker.of(uow).chain_of(payer.id).budgets)
        for budget_id in {budget.id for budget in affected if budget.unit == "usd"}:
            budget_queue.free_all(uow, budget_id, None, by)

    def before_commit(self, uow: UnitOfWork) -> None:
        if BudgetTracker in uow.states:
            budget_queue.wake_queued_steps(uow)


class BudgetCleanup(JobHook):
    def delete_job(self, uow: UnitOfWork, job_id: str) -> None:
        uow.db.execute(delete(reservations).where(within(reservations.c.id, job_id)))
        uow.db.execute(delete(budgets).filter_by(id=f"jobs/{job_id}"))

    def delete_expired(self, uow: UnitOfWork) -> None:
        uow.db.execute(delete(reservations).where(reservations.c.expires_at < uow.now))


class BudgetsOnPages(PageExtension):
    """Shows the budget in the heading of a job or a mission, and all the budgets on the costs page."""

    async def values(self, actor: Actor, template: str, context: Mapping[str, Any]) -> dict[str, Any]:
        if context.get("frame") == "in_job.html":
            return {"budget": await service.find(actor, f"jobs/{context['job'].id}")}
        if context.get("frame") == "in_mission.html":
            return {"budget": await service.find(actor, f"missions/{context['mission'].id}")}
        if template == "costs.html":
            return {"budgets": (await service.listing(actor, FULL_PAGE)).items}
        return {}
