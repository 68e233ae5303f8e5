"""Counting what is spent, and correcting it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from casework.ledger import bulk, tables
from casework.ledger.books import Books
from casework.ledger.changes import audit, holding
from casework.ledger.queries.common import found
from casework.ledger.rows import ChargeRow, SpendingRow
from casework.model import ids
from casework.model.clock import DAY
from casework.model.costs import ASSISTANT, Price, Tokens
from casework.model.money import to_dollars

_CORRECTED_SINGLY = select(tables.audit.c.subject).where(tables.audit.c.action == "cost.correct")


class Corrected(NamedTuple):
    charges: int
    was: int
    now: int


def add(books: Books, charge: ChargeRow) -> None:
    charge = charge._replace(at=books.now)
    books.put(tables.charges, charge)
    _count(books, charge, charge.cost or 0, int(charge.cost is None), 1, charge.tokens)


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
        _count(books, charge, cost - (charge.cost or 0), -(charge.cost is None), 0, Tokens())
        books.notice.missions.add(_spender(books, charge)[0])
        if cost < (charge.cost or 0):
            refunded |= {it.id for it in books.purse.above(ids.job_of(charge.id)).budgets if it.unit == "usd"}
    for budget_id in refunded:
        holding.free_all(books, budget_id, None, deed.actor)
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


def _spender(books: Books, charge: ChargeRow) -> tuple[str, str]:
    """Its mission and its agent."""
    if (job_id := ids.job_of(charge.id)) == ids.ASSISTANT:
        return "", ASSISTANT
    return books.jobs[job_id].mission_id, books.jobs[job_id].agent


def _count(books: Books, charge: ChargeRow, cost: int, unpriced: int, charges: int, tokens: Tokens) -> None:
    above = books.purse.above(job_id := ids.job_of(charge.id))
    if job_id != ids.ASSISTANT:
        books.spend(ids.step_of(charge.id), cost, unpriced)
    books.add_up(
        SpendingRow(
            charge.at - charge.at % DAY,
            *_spender(books, charge),
            above.via,
            charge.provider,
            charge.model,
            cost,
            unpriced,
            charges,
            tokens.input_tokens,
            tokens.cached_tokens,
            tokens.reasoning_tokens,
            tokens.output_tokens,
        )
    )
    for budget in above.budgets:
        if charge.at >= budget.since or charges:  # a new one counts even if another runner's clock is ahead
            warned = budget.nearly_spent
            budget.spent += cost if budget.unit == "usd" else tokens.input_tokens + tokens.output_tokens
            if budget.nearly_spent and not warned:
                budget.untold = books.notice.messages = True
