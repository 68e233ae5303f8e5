"""Read and store budgets."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import Missions, PageRequest, among, moment, page
from casework.core.ledger.queries.jobs import with_delegated_jobs
from casework.core.ledger.tables import charges, jobs, missions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import json_text
from casework.core.model.costs import WORKSPACE
from casework.core.model.records import Page
from casework.core.model.status import OPEN
from casework.features.budgets import budget_queue
from casework.features.budgets.models import Allowance, BudgetRecord, in_unit, period_at
from casework.features.budgets.tables import BudgetState, HoldRow, budgets, holds
from casework.features.budgets.tracker import BudgetTracker, Reserved, reserved_in
from casework.features.costs.tables import spending


def one(db: Connection, scope: str, now: int) -> BudgetRecord:
    """Return the budget of a scope. Where there is none, the record still says what has been spent."""
    if found := among_scopes(db, [scope], now):
        return found[0]
    none = BudgetState(scope, None, "usd", "total", 0, 0, spent_in(db, scope, "usd", 0), False)
    return record(db, none, reserved_in(db, now), now).model_copy(update={"limit": None, "warning": False})


def among_scopes(db: Connection, scopes: Sequence[str], now: int) -> list[BudgetRecord]:
    rows = db.execute(select(budgets).where(budgets.c.id.in_(scopes))).all()
    reserved = reserved_in(db, now) if rows else Reserved()
    return [record(db, BudgetState(*row), reserved, now) for row in rows]


def many(db: Connection, wanted: Missions, paging: PageRequest, now: int) -> Page[BudgetRecord]:
    """Return a page of budgets, without those of jobs that have ended."""
    job = select(jobs.c.id).where(
        jobs.c.id == func.substr(budgets.c.id, len("jobs/") + 1), jobs.c.status.in_(OPEN)
    )
    query = select(budgets).where(
        among(budgets.c.mission_id, wanted), ~budgets.c.id.startswith("jobs/") | job.exists()
    )
    reserved = reserved_in(db, now)
    return page(
        db,
        query,
        budgets.c.id,
        paging,
        lambda row: record(db, BudgetState(*row), reserved, now),
        descending=True,
    )


def holds_of(db: Connection, step_ids: Sequence[str]) -> list[HoldRow]:
    """Return what holds back each of these steps, with the largest amount last."""
    return [
        HoldRow(*row)
        for row in db.execute(select(holds).where(holds.c.step_id.in_(step_ids)).order_by(holds.c.amount))
    ]


def spent_in(db: Connection, scope: str, unit: str, since: int) -> int:
    kind, _, name = scope.partition("/")
    table = charges if kind == "jobs" else spending
    amount = table.c.cost if unit == "usd" else table.c.input_tokens + table.c.output_tokens
    if kind == "jobs":
        of_charges = select(func.sum(amount)).where(charges.c.at >= since)
        return sum(
            int(db.scalar(of_charges.where(within(charges.c.id, it))) or 0)
            for it in with_delegated_jobs(db, name)
        )
    chosen: list[ColumnElement[bool]] = [spending.c.mission_id == name] if kind == "missions" else []
    group = (spending.c.agent, spending.c.via)
    rows = db.execute(
        select(*group, func.sum(amount)).where(spending.c.day >= since, *chosen).group_by(*group)
    )
    return sum(int(total) for agent, via, total in rows if kind != "agents" or name in (agent, *via.split()))


def record(db: Connection, budget: BudgetState, reserved: Reserved, now: int) -> BudgetRecord:
    since, until = period_at(budget.period, now)
    if since > budget.since:
        budget.spent = 0
    waiting = select(func.count()).select_from(holds).filter_by(budget_id=budget.id, asked=True)
    return BudgetRecord.model_validate(
        {
            "scope": budget.id,
            "title": _title(db, budget.id),
            "period": budget.period,
            "unit": budget.unit,
            "limit": in_unit(budget.limit, budget.unit),
            "spent": in_unit(budget.spent, budget.unit),
            "reserved": in_unit(reserved[budget.id, budget.unit], budget.unit),
            "renews_at": moment(until),
            "warning": budget.nearly_spent,
            "waiting": db.scalar(waiting),
        }
    )


def put(uow: UnitOfWork, scope: str, mission_id: str | None, allowance: Allowance | None, by: str) -> None:
    """Set a budget, or with None remove it. What its period has already cost counts against it."""
    old = BudgetTracker.of(uow).budgets.get(scope)
    was_told = old is not None and BudgetTracker.of(uow).renewed(old).nearly_spent and not old.untold
    uow.flush()
    BudgetTracker.of(uow).forget()
    uow.db.execute(delete(budgets).where(budgets.c.id == scope))
    answer = None
    if allowance is not None:
        since = period_at(allowance.period, uow.now)[0]
        spent = spent_in(uow.db, scope, allowance.unit, since)
        new = BudgetState(
            scope, mission_id, allowance.unit, allowance.period, allowance.stored_limit, since, spent, False
        )
        new.untold = bool(spent) and new.nearly_spent and not was_told
        if new.untold:
            uow.changes.topics.add(NEWS_FOR_PEOPLE)
        uow.db.execute(insert(budgets).values(asdict(new)))
        answer = json_text.dump(allowance.model_dump(mode="json", include={"limit"}))
    budget_queue.free_all(uow, scope, answer, by)
    if scope.startswith("jobs/"):
        uow.changes.changed.add(scope.removeprefix("jobs/"))


def _title(db: Connection, scope: str) -> str:
    kind, _, name = scope.partition("/")
    if scope == WORKSPACE:
        return "The workspace"
    if kind == "missions":
        name = db.scalar(select(missions.c.name).filter_by(id=name)) or name
    elif kind == "jobs":
        name = db.scalar(select(jobs.c.title).filter_by(id=name)) or name
    return f"The {kind.removesuffix('s')} {name}"
