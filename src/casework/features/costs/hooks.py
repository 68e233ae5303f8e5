"""Adds each charge to the daily totals that the costs page reads."""

from casework.core.ledger import bulk
from casework.core.ledger.hooks import ChargeListener, CostChange
from casework.core.ledger.unit_of_work import CommitState, UnitOfWork
from casework.core.model.clock import DAY
from casework.features.costs.tables import SpendingRow, spending


class _PendingTotals(CommitState):
    def __init__(self, uow: UnitOfWork) -> None:
        self._transaction = uow.transaction
        self.rows: list[bulk.Values] = []

    def flush_totals(self) -> None:
        if self.rows:
            bulk.add_up(self._transaction, spending, SpendingRow._fields, self.rows)
            self.rows = []


class DailyTotals(ChargeListener):
    """Keeps one row of spending for each day, mission, agent and model."""

    def count(self, uow: UnitOfWork, change: CostChange) -> None:
        charge, payer, tokens = change.charge, change.payer, change.tokens
        row = SpendingRow(
            day=charge.at - charge.at % DAY,
            mission_id=payer.mission_id,
            agent=payer.agents[0],
            via=" ".join(payer.agents[1:]),
            provider=charge.provider,
            model=charge.model,
            cost=change.cost,
            unpriced=change.unpriced,
            charges=int(change.is_new),
            input_tokens=tokens.input_tokens,
            cached_tokens=tokens.cached_tokens,
            reasoning_tokens=tokens.reasoning_tokens,
            output_tokens=tokens.output_tokens,
        )
        _PendingTotals.of(uow).rows.append(row)
