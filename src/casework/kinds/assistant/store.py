"""The workflow assistant's model calls, in the budgets and the costs. They belong to no job."""

from sqlalchemy import delete, update

from casework.core.ledger.changes import charges
from casework.core.ledger.unit_of_work import Books, Payer
from casework.core.model import ids
from casework.core.model.clock import SECOND
from casework.core.model.costs import Bound, ChargeRow
from casework.core.model.errors import ModelError
from casework.features.budgets import budget_queue
from casework.features.budgets.tables import reservations
from casework.features.budgets.tracker import Purse

ASSISTANT_PAYER = Payer("0" * ids.JOB_ID_LENGTH, "Workflow assistant", "", ("workflow-assistant",))
"""The assistant's spending is in no job and no mission. Its id and its agent's name are stored."""


def reserve(books: Books, call_id: str, bound: Bound, seconds: float, if_lost: ChargeRow) -> bool:
    """False while others' reservations are in the way. It lapses after `seconds`, in case of a crash."""
    books.flush()
    if books.db.execute(delete(reservations).filter_by(id=_id(call_id))).rowcount:
        charges.add(books, if_lost._replace(id=_id(ids.new_id())))
        return False
    if bound.unpriced is not None:
        budget_queue.refuse_unpriced(books, ASSISTANT_PAYER.id, bound.unpriced)
    gone, crowded = budget_queue.in_the_way(books, ASSISTANT_PAYER.id, bound)
    if gone is not None:
        advice = "Once an admin has raised it, send another instruction to go on."
        raise ModelError(f"{budget_queue.shortfall(gone, bound, 'call')} {advice}", "setup")
    if crowded is None:
        Purse.of(books).reserve(ASSISTANT_PAYER.id, _id(call_id), bound)
        books.flush()
        lapses = books.now + round(seconds * SECOND)
        books.db.execute(update(reservations).filter_by(id=_id(call_id)).values(expires_at=lapses))
    return crowded is None


def settle(books: Books, call_id: str, spent: list[ChargeRow]) -> None:
    for charge in spent:
        charges.add(books, charge._replace(id=_id(ids.new_id())))
    Purse.of(books).release(ASSISTANT_PAYER.id, _id(call_id))


def _id(own: str) -> str:
    return f"{ASSISTANT_PAYER.id}-{own}"
