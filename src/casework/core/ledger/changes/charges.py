"""Counting what is spent, and correcting it."""

from casework.core.ledger import tables
from casework.core.ledger.hooks import ChargeListener, CostChange
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids
from casework.core.model.costs import ChargeRow


def add(books: Books, charge: ChargeRow) -> None:
    charge = charge._replace(at=books.now)
    books.put(tables.charges, charge)
    count_cost(books, charge, charge.cost or 0, int(charge.cost is None), is_new=True)


def count_cost(books: Books, charge: ChargeRow, cost: int, unpriced: int, *, is_new: bool) -> None:
    """Add to the totals of the charge's step, case, job and mission, and tell the listeners."""
    if (payer := books.payer(charge.id)).job_ids:
        books.spend(ids.step_of(charge.id), cost, unpriced)
    for listener in books.extensions.all(ChargeListener):
        listener.count(books, CostChange(payer, charge, cost, unpriced, is_new))
