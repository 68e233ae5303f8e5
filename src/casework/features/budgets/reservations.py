"""Gather the reservations that one commit makes and releases."""

from casework.core.ledger import bulk
from casework.core.ledger.unit_of_work import CommitState, Payer, UnitOfWork
from casework.core.model.costs import WORKSPACE, MaxCost
from casework.features.budgets.tables import reservations


def scopes_of(payer: Payer) -> list[str]:
    """Return the scopes in which a payer's spending counts."""
    return [
        *(f"jobs/{it}" for it in payer.job_ids),
        *(f"agents/{it}" for it in payer.agents),
        *([f"missions/{payer.mission_id}"] if payer.mission_id else []),
        WORKSPACE,
    ]


class Reservations(CommitState):
    def __init__(self, uow: UnitOfWork) -> None:
        self._transaction = uow.transaction
        self._made: list[bulk.Values] = []
        self._released: list[str] = []

    def add(self, reservation_id: str, scopes: str, max_cost: MaxCost) -> None:
        self._made.append((reservation_id, scopes, max_cost.cost or 0, max_cost.tokens))

    def remove(self, reservation_id: str) -> None:
        self._released.append(reservation_id)

    def flush(self) -> None:
        if self._made:
            bulk.upsert(self._transaction, reservations, ("id", "scopes", "cost", "tokens"), self._made)
        bulk.delete_by_id(self._transaction, reservations, self._released)
        self._made, self._released = [], []
