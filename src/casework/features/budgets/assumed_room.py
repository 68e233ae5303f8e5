"""Let steps through without reading their budgets, on the assumption that every budget has room to spare.

The commit checks the assumption in the database, after its own reservations and charges. If a budget is
short, is about to warn, has steps in its queue or has begun a new period, the commit takes no effect. It is
then made again with the ledger locked, and `BudgetTracker` decides for each step.
"""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass

from casework.core.ledger.hooks import CostChange
from casework.core.ledger.unit_of_work import CommitState, UnitOfWork
from casework.core.model.costs import MaxCost
from casework.features.budgets.models import WARNING_PERCENT, period_at
from casework.features.budgets.reservations import Reservations, scopes_of

_FAIL_FOR = "SELECT casework_require(false, 'LEDGER') FROM budgets"
_CHECK_NOT_SPENT = f"""{_FAIL_FOR} WHERE id = ANY(%s) AND unit = 'usd' AND spent >= "limit\""""
_CHECK_NO_DOLLAR_BUDGET = f"{_FAIL_FOR} WHERE id = ANY(%s) AND unit = 'usd'"
_LOCK = "SELECT FROM budgets WHERE id = ANY(%s) ORDER BY id FOR NO KEY UPDATE"
_USES = "jsonb_to_recordset(%s) AS used (scope text, usd bigint, tokens bigint, reserves boolean)"
_ADDED = "CASE unit WHEN 'usd' THEN used.usd ELSE used.tokens END"
_SPEND = f"UPDATE budgets SET spent = spent + {_ADDED} FROM {_USES} WHERE id = used.scope AND {_ADDED} <> 0"
_CHECK_ROOM = f"""{_FAIL_FOR} JOIN {_USES} ON id = used.scope
WHERE since < CASE period WHEN 'day' THEN %s WHEN 'month' THEN %s ELSE 0 END
    OR used.reserves AND "limit" < spent + (
        SELECT coalesce(sum(CASE unit WHEN 'usd' THEN cost ELSE reservations.tokens END), 0) FROM reservations
        WHERE budgets.id = ANY(string_to_array(scopes, ' ')) AND (expires_at IS NULL OR expires_at > %s)
    )
    OR "limit"::numeric * {WARNING_PERCENT}
        BETWEEN (spent - {_ADDED})::numeric * 100 + 1 AND spent::numeric * 100
    OR EXISTS (SELECT FROM holds WHERE budget_id = budgets.id AND NOT asked)"""


@dataclass(slots=True)
class _Use:
    """What a commit spends in one scope, and whether it reserves there."""

    usd: int = 0
    tokens: int = 0
    reserves: bool = False


class AssumedRoom(CommitState):
    def __init__(self, uow: UnitOfWork) -> None:
        self._uow, self._reservations = uow, Reservations.of(uow)
        self._uses: defaultdict[str, _Use] = defaultdict(_Use)
        self._checks: defaultdict[str, set[str]] = defaultdict(set)
        """This has, for each statement that checks an assumption, the jobs for which it was made."""

    def admit(self, job_id: str, max_cost: MaxCost) -> None:
        """Assume that no budget above a job holds back a step whose cost is not known beforehand."""
        if max_cost.cost is None:
            self._checks[_CHECK_NOT_SPENT].add(job_id)
        if max_cost.unpriced is not None:
            self._checks[_CHECK_NO_DOLLAR_BUDGET].add(job_id)

    def reserve(self, job_id: str, reservation_id: str, max_cost: MaxCost) -> None:
        scopes = scopes_of(self._uow.payer(job_id))
        self._reservations.add(reservation_id, " ".join(scopes), max_cost)
        for scope in scopes:
            self._uses[scope].reserves = True

    def release(self, job_id: str, reservation_id: str) -> None:
        self._reservations.remove(reservation_id)
        for scope in scopes_of(self._uow.payer(job_id)):
            self._uses.setdefault(scope, _Use())

    def spend(self, change: CostChange) -> None:
        for scope in scopes_of(change.payer):
            self._uses[scope].usd += change.cost
            self._uses[scope].tokens += change.tokens.input_tokens + change.tokens.output_tokens

    def flush_totals(self) -> None:
        transaction, now = self._uow.transaction, self._uow.now
        if self._uses:
            self._reservations.flush()
            uses = json.dumps([asdict(use) | {"scope": scope} for scope, use in self._uses.items()])
            transaction.write(_LOCK, [list(self._uses)])
            if any(it.usd or it.tokens for it in self._uses.values()):
                transaction.write(_SPEND, [uses])
            transaction.write(_CHECK_ROOM, [uses, period_at("day", now)[0], period_at("month", now)[0], now])
        for statement, job_ids in self._checks.items():
            scopes = {scope for it in job_ids for scope in scopes_of(self._uow.payer(it))}
            transaction.write(statement, [list(scopes)])
        self._uses.clear()
        self._checks.clear()
