"""Reading what was spent."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from casework.ledger.queries.common import AnyRow, Missions, among, as_record, cost_of, found, matching
from casework.ledger.tables import charges, missions, spending
from casework.model import ids
from casework.model.clock import to_datetime
from casework.model.costs import CostRow, Dimension
from casework.model.money import to_dollars
from casework.model.records import ChargeRecord

_GROUPS: dict[Dimension, list[ColumnElement[Any]]] = {
    "day": [spending.c.day],
    "mission": [missions.c.name.label("mission"), spending.c.mission_id],
    "agent": [spending.c.agent],
    "model": [spending.c.provider, spending.c.model],
}
_SUMS = [func.sum(column).label(column.name) for column in spending.c if not column.primary_key]


class CostFilter(NamedTuple):
    mission_id: str | None = None
    agent: str | None = None
    model: str | None = None
    since: int = 0
    before: int = 2**62


def grouped(
    db: Connection, visible: Missions, by: Collection[Dimension], wanted: CostFilter
) -> list[CostRow]:
    """In the order of day, mission, agent and model."""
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


def _row(row: AnyRow) -> CostRow:
    columns = row._asdict() | cost_of(row)
    if columns.get("mission_id") == "":
        columns |= {"mission_id": None, "mission": "No mission"}
    if "day" in columns:
        columns["day"] = to_datetime(row.day).date()
    return CostRow.model_validate(columns)
