"""Record what is spent."""

from casework.core.ledger import tables
from casework.core.ledger.hooks import ChargeListener, CostChange
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.costs import ChargeRow


def add(uow: UnitOfWork, charge: ChargeRow) -> None:
    charge = charge._replace(at=uow.now)
    uow.put(tables.charges, charge)
    count_cost(uow, charge, charge.cost or 0, int(charge.cost is None), is_new=True)


def count_cost(uow: UnitOfWork, charge: ChargeRow, cost: int, unpriced: int, *, is_new: bool) -> None:
    """Add to the totals of the charge's step, case, job and mission, and tell the listeners."""
    if (payer := uow.payer(charge.id)).job_ids:
        uow.spend(ids.step_of(charge.id), cost, unpriced)
    for listener in uow.extensions.all(ChargeListener):
        listener.count(uow, CostChange(payer, charge, cost, unpriced, is_new))
