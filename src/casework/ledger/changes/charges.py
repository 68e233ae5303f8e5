"""Counting what is spent, and correcting it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from casework.core.ledger.hooks import ChargeListener, CostChange
from casework.ledger import bulk, tables
from casework.ledger.books import Books
from casework.ledger.changes import audit
from casework.ledger.queries.common import found
from casework.ledger.rows import ChargeRow
from casework.model import ids
from casework.model.costs import Price
from casework.model.money import to_dollars

_CORRECTED_SINGLY = select(tables.audit.c.subject).where(tables.audit.c.action == "cost.correct")


class Corrected(NamedTuple):
    charges: int
    was: int
    now: int


def add(books: Books, charge: ChargeRow) -> None:
    charge = charge._replace(at=books.now)
    books.put(tables.charges, charge)
    count_cost(books, charge, charge.cost or 0, int(charge.cost is None), is_new=True)


def correct(books: Books, deed: audit.Deed, charge_ids: Sequence[str], new: int | Price) -> Corrected:
    """Give charges a cost, or the cost of their tokens at a price. Every total above them follows.

    A price leaves alone the charges whose cost a person has corrected one by one.
    """
    books.flush()
    stored = [
        ChargeRow(*row) for row in bulk.select_by_id(books.db, tables.charges, ChargeRow._fields, charge_ids)
    ]
    if isinstance(new, int):
        found(next(iter(stored), None), "charge", charge_ids[0])
    elif any(it.corrected for it in stored):
        singly = set(books.db.scalars(_CORRECTED_SINGLY.where(tables.audit.c.subject.in_(charge_ids))))
        stored = [it for it in stored if it.id not in singly]
    changed = [
        (it, cost)
        for it in stored
        if (cost := new if isinstance(new, int) else new.cost(it.tokens)) != it.cost
    ]
    refunded = set()
    for charge, cost in changed:
        books.patch(tables.charges, charge.id, cost=cost, corrected=True)
        count_cost(books, charge, cost - (charge.cost or 0), -(charge.cost is None), is_new=False)
        books.notice.missions.add(books.payer(charge.id).mission_id)
        if cost < (charge.cost or 0):
            refunded.add(books.payer(charge.id))
    for listener in books.extensions.all(ChargeListener):
        listener.refunded(books, refunded, deed.actor)
    done = Corrected(len(changed), sum(it.cost or 0 for it, _ in changed), sum(cost for _, cost in changed))
    if changed:
        figures = {
            "charges": done.charges,
            "unknown_before": sum(it.cost is None for it, _ in changed),
            "was": float(to_dollars(done.was)),
            "now": float(to_dollars(done.now)),
        }
        audit.record(books, deed._replace(detail={**deed.detail, **figures}))
    return done


def count_cost(books: Books, charge: ChargeRow, cost: int, unpriced: int, *, is_new: bool) -> None:
    """Add to the totals of the charge's step, case, job and mission, and tell the listeners."""
    if (payer := books.payer(charge.id)).job_ids:
        books.spend(ids.step_of(charge.id), cost, unpriced)
    for listener in books.extensions.all(ChargeListener):
        listener.count(books, CostChange(payer, charge, cost, unpriced, is_new))
