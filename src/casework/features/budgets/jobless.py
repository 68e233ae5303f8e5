"""Reserve and count what is spent outside any job, as by the workflow assistant or a replay."""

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


class Exhausted(ModelError):
    """A budget has too little left for the call."""


def reserve(
    uow: UnitOfWork, payer: Payer, call_id: str, max_cost: MaxCost, seconds: float, if_lost: ChargeRow
) -> bool:
    """Reserve what a call can cost.

    Return False while others' reservations are in the way. The reservation lapses after `seconds`, in case of
    a crash. If the same call comes again after one, `if_lost` is charged for the attempt that was cut off.
    """
    uow.flush()
    reservation_id = f"{payer.id}-{call_id}"
    if uow.db.execute(delete(reservations).filter_by(id=reservation_id)).rowcount:
        _charge(uow, payer, if_lost)
        return False
    if max_cost.unpriced is not None:
        budget_queue.refuse_unpriced(uow, payer.id, max_cost.unpriced)
    exhausted, fully_reserved = budget_queue.blocking_budgets(uow, payer.id, max_cost)
    if exhausted is not None:
        raise Exhausted(budget_queue.shortfall(exhausted, max_cost, "call"), "setup")
    if fully_reserved is None:
        BudgetTracker.of(uow).reserve(payer.id, reservation_id, max_cost)
        uow.flush()
        lapses = uow.now + round(seconds * SECOND)
        uow.db.execute(update(reservations).filter_by(id=reservation_id).values(expires_at=lapses))
    return fully_reserved is None


def settle(uow: UnitOfWork, payer: Payer, call_id: str, spent: list[ChargeRow]) -> None:
    for charge in spent:
        _charge(uow, payer, charge)
    BudgetTracker.of(uow).release(payer.id, f"{payer.id}-{call_id}")


def _charge(uow: UnitOfWork, payer: Payer, charge: ChargeRow) -> None:
    charges.add(uow, charge._replace(id=f"{payer.id}-{ids.new_id()}"))
