"""Read what was spent, and correct charges."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from casework.core.ledger import bulk
from casework.core.ledger.changes import audit as audit_changes
from casework.core.ledger.changes.charges import count_cost
from casework.core.ledger.hooks import ChargeListener
from casework.core.ledger.queries.common import AnyRow, Missions, among, as_record, cost_of, found, matching
from casework.core.ledger.tables import audit, charges, missions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.clock import to_datetime
from casework.core.model.costs import ChargeRow, Price
from casework.core.model.money import to_dollars
from casework.core.model.records import ChargeRecord
from casework.features.costs.models import CostRow, Dimension
from casework.features.costs.tables import spending

_GROUPS: dict[Dimension, list[ColumnElement[Any]]] = {
    "day": [spending.c.day],
    "mission": [missions.c.name.label("mission"), spending.c.mission_id],
    "agent": [spending.c.agent],
    "model": [spending.c.provider, spending.c.model],
}
_SUMS = [func.sum(column).label(column.name) for column in spending.c if not column.primary_key]

_CORRECTED_SINGLY = select(audit.c.subject).where(audit.c.action == "cost.correct")


class CostFilter(NamedTuple):
    mission_id: str | None = None
    agent: str | None = None
    model: str | None = None
    since: int = 0
    before: int = 2**62


def grouped(
    db: Connection, visible: Missions, by: Collection[Dimension], wanted: CostFilter
) -> list[CostRow]:
    """Return the totals of each group, in the order of day, mission, agent and model."""
    group = [column for name, columns in _GROUPS.items() if name in by for column in columns]
    query = matching(
        select(*group, *_SUMS).select_from(
            spending.outerjoin(missions, missions.c.id == spending.c.mission_id)
        ),
        {
            spending.c.mission_id: wanted.mission_id,
            spending.c.agent: wanted.agent,
            spending.c.model: wanted.model,
        },
    ).where(
        among(spending.c.mission_id, visible), spending.c.day >= wanted.since, spending.c.day < wanted.before
    )
    rows = db.execute(query.group_by(*group).order_by(*group))
    return [_row(row) for row in rows if row.charges]


def charges_of(db: Connection, wanted: CostFilter, after: str, most: int) -> list[str]:
    """The ids of a model's charges that have tokens to put a price on."""
    query = select(charges.c.id).where(charges.c.model == wanted.model, charges.c.id > after)
    query = query.where(
        charges.c.at >= wanted.since, charges.c.at < wanted.before, charges.c.input_tokens > 0
    )
    return list(db.scalars(query.order_by(charges.c.id).limit(most)))


def charge(db: Connection, charge_id: str) -> ChargeRecord:
    return charge_record(
        found(db.execute(select(charges).filter_by(id=charge_id)).first(), "charge", charge_id)
    )


def charge_record(row: AnyRow) -> ChargeRecord:
    cost = None if row.cost is None else to_dollars(row.cost)
    named = {"provider": row.provider or None, "model": row.model or None}
    return as_record(ChargeRecord, row, cost=cost, attempt=ids.number_of(row.id.rpartition("-")[0]), **named)


class Corrected(NamedTuple):
    charges: int
    was: int
    now: int


def correct(
    uow: UnitOfWork, audit_entry: audit_changes.AuditEntry, charge_ids: Sequence[str], new: int | Price
) -> Corrected:
    """Give charges a cost, or the cost of their tokens at a price. Every total above them follows.

    A price leaves alone the charges whose cost a person has corrected one by one.
    """
    uow.flush()
    stored = [ChargeRow(*row) for row in bulk.select_by_id(uow.db, charges, ChargeRow._fields, charge_ids)]
    if isinstance(new, int):
        found(next(iter(stored), None), "charge", charge_ids[0])
    elif any(it.corrected for it in stored):
        singly = set(uow.db.scalars(_CORRECTED_SINGLY.where(audit.c.subject.in_(charge_ids))))
        stored = [it for it in stored if it.id not in singly]
    changed = [
        (it, cost)
        for it in stored
        if (cost := new if isinstance(new, int) else new.cost(it.tokens)) != it.cost
    ]
    refunded = set()
    for charge, cost in changed:
        uow.patch(charges, charge.id, cost=cost, corrected=True)
        count_cost(uow, charge, cost - (charge.cost or 0), -(charge.cost is None), is_new=False)
        uow.changes.missions.add(uow.payer(charge.id).mission_id)
        if cost < (charge.cost or 0):
            refunded.add(uow.payer(charge.id))
    for listener in uow.extensions.all(ChargeListener):
        listener.refunded(uow, refunded, audit_entry.actor)
    done = Corrected(len(changed), sum(it.cost or 0 for it, _ in changed), sum(cost for _, cost in changed))
    if changed:
        figures = {
            "charges": done.charges,
            "unknown_before": sum(it.cost is None for it, _ in changed),
            "was": float(to_dollars(done.was)),
            "now": float(to_dollars(done.now)),
        }
        audit_changes.record(uow, audit_entry._replace(detail={**audit_entry.detail, **figures}))
    return done


def _row(row: AnyRow) -> CostRow:
    columns = row._asdict() | cost_of(row)
    if columns.get("mission_id") == "":
        columns |= {"mission_id": None, "mission": "No mission"}
    if "day" in columns:
        columns["day"] = to_datetime(row.day).date()
    return CostRow.model_validate(columns)
