"""Track the budgets during a commit that has locked the ledger, so that checking and reserving is atomic."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.hooks import CostChange
from casework.core.ledger.identity_map import IdentityMap
from casework.core.ledger.unit_of_work import CommitState, UnitOfWork
from casework.core.model.costs import MaxCost
from casework.features.budgets.models import period_at
from casework.features.budgets.reservations import Reservations, scopes_of
from casework.features.budgets.tables import BudgetState, budgets, reservations

_IN_FORCE = (
    select(reservations.c.scopes, func.sum(reservations.c.cost), func.sum(reservations.c.tokens))
    .where(reservations.c.expires_at.is_(None) | (reservations.c.expires_at > bindparam("now")))
    .group_by(reservations.c.scopes)
)

Reserved = Counter[tuple[str, str]]
"""This counts what is reserved, by scope and unit."""


class BudgetChain(NamedTuple):
    """The scopes in which a payer's spending counts, and the budgets that those scopes have."""

    scopes: str
    budgets: list[BudgetState]


def reserved_in(db: Connection, now: int) -> Reserved:
    reserved: Reserved = Counter()
    for scopes, cost, tokens in db.execute(_IN_FORCE, {"now": now}):
        _count(reserved, scopes, int(cost), int(tokens))
    return reserved


def _count(reserved: Reserved, scopes: str, cost: int, tokens: int) -> None:
    for scope in scopes.split():
        reserved[scope, "usd"] += cost
        reserved[scope, "tokens"] += tokens


class BudgetTracker(CommitState):
    def __init__(self, uow: UnitOfWork) -> None:
        uow.lock_ledger()
        self._uow, self._now = uow, uow.now
        self.budgets = IdentityMap(uow.transaction, budgets, BudgetState, "budget")
        self.freed: set[str] = set()
        """These are budgets that may have room again for the steps that wait behind others."""
        self._chains: dict[str, BudgetChain] = {}
        self._reserved: Reserved | None = None
        self._reservations = Reservations.of(uow)
        self._overcounted = False

    def chain_of(self, payer_id: str) -> BudgetChain:
        if payer_id not in self._chains:
            scopes = scopes_of(self._uow.payer(payer_id))
            budgets = [self.renewed(budget) for budget in self.budgets.several(scopes)]
            self._chains[payer_id] = BudgetChain(" ".join(scopes), budgets)
        return self._chains[payer_id]

    def renewed(self, budget: BudgetState) -> BudgetState:
        if (since := period_at(budget.period, self._now)[0]) > budget.since:
            budget.since, budget.spent, budget.untold = since, 0, False
        return budget

    def has_room(self, budget: BudgetState, amount: int) -> bool:
        """Return whether a budget has room for an amount, beside what is spent and what other steps have
        reserved.
        """
        if self._reserved is None:
            self._reservations.flush()
            self._reserved, self._overcounted = reserved_in(self._uow.db, self._now), False
        if budget.spent + self._reserved.get((budget.id, budget.unit), 0) + amount <= budget.limit:
            return True
        if self._overcounted:  # It still counts some that this commit has released.
            self._reserved = None
        return self._reserved is None and self.has_room(budget, amount)

    def reserve(self, job_id: str, reservation_id: str, max_cost: MaxCost) -> None:
        """Reserve the most that an attempt can cost.

        This is done even if there is no budget, since one may be set while the step runs.
        """
        scopes = self.chain_of(job_id).scopes
        self._reservations.add(reservation_id, scopes, max_cost)
        if self._reserved is not None:
            _count(self._reserved, scopes, max_cost.cost or 0, max_cost.tokens)

    def spend(self, change: CostChange) -> None:
        tokens = change.tokens.input_tokens + change.tokens.output_tokens
        for budget in self.chain_of(change.payer.id).budgets:
            # A new charge counts even if another runner's clock is ahead and has begun the next period.
            if change.is_new or change.charge.at >= budget.since:
                was_nearly_spent = budget.nearly_spent
                budget.spent += change.cost if budget.unit == "usd" else tokens
                if budget.nearly_spent and not was_nearly_spent:
                    budget.untold = True
                    self._uow.changes.topics.add(NEWS_FOR_PEOPLE)

    def release(self, job_id: str, reservation_id: str) -> None:
        self._reservations.remove(reservation_id)
        self._overcounted = True
        self.note_freed(job_id)

    def note_freed(self, job_id: str) -> None:
        self.freed.update(budget.id for budget in self.chain_of(job_id).budgets)

    def forget(self) -> None:
        """Drop the loaded budgets before a statement that adds or removes one. Flush first."""
        self._chains.clear()
        self.budgets.forget("")

    def flush(self) -> None:
        self.budgets.flush()
