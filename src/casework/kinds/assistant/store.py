"""The workflow assistant's model calls, in the budgets and the costs. They belong to no job."""

from sqlalchemy import delete, update

from casework.core.ledger.changes import charges
from casework.core.ledger.unit_of_work import Payer, UnitOfWork
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.costs import ChargeRow, MaxCost
from casework.core.model.errors import ModelError
from casework.features.budgets import budget_queue
from casework.features.budgets.tables import reservations
from casework.features.budgets.tracker import BudgetTracker

ASSISTANT_PAYER = Payer("0" * ids.JOB_ID_LENGTH, "Workflow assistant", "", ("workflow-assistant",))
"""The assistant's spending is in no job and no mission. Its id and its agent's name are stored."""


def reserve(uow: UnitOfWork, call_id: str, max_cost: MaxCost, seconds: float, if_lost: ChargeRow) -> bool:
    """Reserve what a model call can cost.

    Return False while others' reservations are in the way. The reservation lapses after `seconds`, in case of
    a crash.
    """
    uow.flush()
    if uow.db.execute(delete(reservations).filter_by(id=_id(call_id))).rowcount:
        charges.add(uow, if_lost._replace(id=_id(ids.new_id())))
        return False
    if max_cost.unpriced is not None:
        budget_queue.refuse_unpriced(uow, ASSISTANT_PAYER.id, max_cost.unpriced)
    exhausted, fully_reserved = budget_queue.blocking_budgets(uow, ASSISTANT_PAYER.id, max_cost)
    if exhausted is not None:
        advice = "Once an admin has raised it, send another instruction to go on."
        raise ModelError(f"{budget_queue.shortfall(exhausted, max_cost, 'call')} {advice}", "setup")
    if fully_reserved is None:
        BudgetTracker.of(uow).reserve(ASSISTANT_PAYER.id, _id(call_id), max_cost)
        uow.flush()
        lapses = uow.now + round(seconds * SECOND)
        uow.db.execute(update(reservations).filter_by(id=_id(call_id)).values(expires_at=lapses))
    return fully_reserved is None


def settle(uow: UnitOfWork, call_id: str, spent: list[ChargeRow]) -> None:
    for charge in spent:
        charges.add(uow, charge._replace(id=_id(ids.new_id())))
    BudgetTracker.of(uow).release(ASSISTANT_PAYER.id, _id(call_id))


def _id(own: str) -> str:
    return f"{ASSISTANT_PAYER.id}-{own}"
