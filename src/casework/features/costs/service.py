"""Read what was spent, and correct it."""

from collections.abc import Collection
from datetime import UTC, date, datetime, time
from typing import IO, Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.clock import DAY, to_micros
from casework.core.model.costs import Price
from casework.core.model.money import to_dollars, to_nanos
from casework.core.model.records import ChargeRecord, Dollars, Line, Name
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.costs import store
from casework.features.costs.models import CostRow, Dimension
from casework.features.costs.store import CostFilter
from casework.spreadsheets.export import Export, export
from casework.spreadsheets.writing import Format, write_table

_CHARGES_PER_COMMIT = 2_000


class Correction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cost: Annotated[Dollars, Field(ge=0, le=limits.STEP_DOLLARS)]
    reason: Name


class Repricing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: Line = Field(description="PROVIDER:MODEL")
    price: Price
    since: date | None = None
    until: date | None = Field(default=None, description="The last day that it applies to.")
    reason: Name


class Repriced(BaseModel):
    charges: int = Field(description="Those whose cost changed.")
    was: Dollars
    now: Dollars


def between(since: date | None, until: date | None) -> CostFilter:
    """Return the filter for a range of days. Both days count, in UTC."""
    first, last = (
        to_micros(datetime.combine(day, time(), UTC)) for day in (since or date.min, until or date.max)
    )
    return CostFilter(since=first, before=last + DAY)


async def grouped(actor: Actor, by: Collection[Dimension], wanted: CostFilter) -> list[CostRow]:
    return await actor.ledger.read(store.grouped, actor.missions, by, wanted)


async def exported(actor: Actor, wanted: CostFilter, format: Format) -> Export:
    """Export the costs, with a row for each day, mission, agent and model."""
    rows = await grouped(actor, get_args(Dimension), wanted)

    def write(file: IO[bytes]) -> None:
        cells = (list((row.model_dump(mode="json") | {"day": row.day}).values()) for row in rows)
        write_table(file, format, [list(CostRow.model_fields), *cells])

    return await export("costs", format, write)


async def charge(actor: Actor, charge_id: str) -> ChargeRecord:
    await actor.check_can_see("charge", charge_id)
    return await actor.ledger.read(store.charge, charge_id)


async def correct(actor: Actor, charge_id: str, correction: Correction) -> ChargeRecord:
    ownership = await actor.find_job("charge", charge_id, Role.ADMIN)
    audit_entry = actor.audit_entry("cost.correct", charge_id, ownership.mission_id, reason=correction.reason)
    await actor.ledger.write(store.correct, audit_entry, [charge_id], to_nanos(correction.cost))
    return await charge(actor, charge_id)


async def reprice(actor: Actor, new: Repricing) -> Repriced:
    """Work out a model's charges again. If this breaks off, doing it again does the rest."""
    actor.who.require(Role.ADMIN)
    wanted = between(new.since, new.until)._replace(model=new.model)
    audit_entry = actor.audit_entry(
        "cost.reprice", new.model, **new.model_dump(mode="json", exclude={"model"}, exclude_none=True)
    )
    parts, after = [], ""
    while charge_ids := await actor.ledger.read(store.charges_of, wanted, after, _CHARGES_PER_COMMIT):
        parts.append(await actor.ledger.write(store.correct, audit_entry, charge_ids, new.price))
        after = charge_ids[-1]
    return Repriced(
        charges=sum(part.charges for part in parts),
        was=to_dollars(sum(part.was for part in parts)),
        now=to_dollars(sum(part.now for part in parts)),
    )
