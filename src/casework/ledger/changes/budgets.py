"""Setting and removing budgets."""

from dataclasses import asdict

from sqlalchemy import delete, insert

from casework.ledger.books import Books
from casework.ledger.changes import holding
from casework.ledger.notices import NEWS_FOR_PEOPLE
from casework.ledger.purse import Purse
from casework.ledger.queries.budgets import spent_in
from casework.ledger.rows import BudgetState
from casework.ledger.tables import budgets
from casework.model import json_text
from casework.model.costs import Allowance, period_at


def put(books: Books, scope: str, mission_id: str | None, allowance: Allowance | None, by: str) -> None:
    """What its period has already cost counts. None removes it."""
    old = Purse.of(books).budgets.get(scope)
    was_told = old is not None and Purse.of(books).renewed(old).nearly_spent and not old.untold
    books.flush()
    Purse.of(books).forget()
    books.db.execute(delete(budgets).where(budgets.c.id == scope))
    answer = None
    if allowance is not None:
        since = period_at(allowance.period, books.now)[0]
        spent = spent_in(books.db, scope, allowance.unit, since)
        new = BudgetState(
            scope, mission_id, allowance.unit, allowance.period, allowance.stored_limit, since, spent, False
        )
        new.untold = bool(spent) and new.nearly_spent and not was_told
        if new.untold:
            books.notice.topics.add(NEWS_FOR_PEOPLE)
        books.db.execute(insert(budgets).values(asdict(new)))
        answer = json_text.dump(allowance.model_dump(mode="json", include={"limit"}))
    holding.free_all(books, scope, answer, by)
    if scope.startswith("jobs/"):
        books.notice.changed.add(scope.removeprefix("jobs/"))
