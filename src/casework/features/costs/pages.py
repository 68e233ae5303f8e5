"""The costs page, and correcting what it shows."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.ledger.unit_of_work import Payer
from casework.core.model import ids
from casework.core.model.blocks import Block, Chart, Metric, Surface
from casework.core.model.errors import Invalid
from casework.core.model.money import as_text, cost_text, same_precision
from casework.core.model.roles import Role
from casework.core.model.text import count
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.features.costs import service
from casework.features.costs.models import CostRow, Dimension
from casework.features.costs.store import CostFilter
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, one_of, schema_of
from casework.web.forms import BoundForm
from casework.web.page_routing import page_router
from casework.web.panels import panels_of
from casework.web.rendering import link, page, redirect_to

router = page_router()

_RANGES = {
    "7": "Last 7 days",
    "30": "Last 30 days",
    "month": "This month",
    "365": "Last 365 days",
    "all": "All time",
}
_NAMES: dict[Dimension, Callable[[CostRow], object]] = {
    "mission": lambda row: row.mission,
    "agent": lambda row: row.agent,
    "model": lambda row: row.model or (f"{row.provider}, declared" if row.provider else "Declared by agents"),
    "day": lambda row: row.day,
}
_REASON = {"type": "string", "description": "For the audit log."}


@router.get("/costs")
async def costs_page(
    actor: CurrentActor, range: str = "30", mission_id: str = "", agent: str = ""
) -> Response:
    if range not in _RANGES:
        raise Invalid(f"There is no such range. Choose one of {', '.join(_RANGES)}.")
    today = datetime.now(UTC).date()
    since = (
        {"all": None, "month": today.replace(day=1)}[range]
        if range.isalpha()
        else today - timedelta(int(range) - 1)
    )
    wanted = service.between(since, None)._replace(mission_id=mission_id or None, agent=agent or None)
    groups = {name: await service.grouped(actor, [name], wanted) for name in _NAMES}
    tables = {
        name: [
            (_NAMES[name](row), row)
            for row in (rows[::-1] if name == "day" else sorted(rows, key=lambda row: -(row.cost or 0)))
        ]
        for name, rows in groups.items()
    }
    totals = await service.grouped(actor, [], wanted)
    dollars = same_precision(row.cost for rows in groups.values() for row in rows)
    return await page(
        actor,
        "costs.html",
        in_dollars=dollars,
        panels=await panels_of(_overview(totals[0], groups["day"], dollars)) if totals else None,
        tables=tables,
        missions={it.id: it.name for it in (await missions.listing(actor, FULL_PAGE)).items},
        agents={it.slug: it.title for it in await missions.agents(actor)}
        | {it.agents[0]: it.title for it in actor.ledger.extensions.all(Payer) if actor.can("admin")},
        ranges=_RANGES,
        chosen={"range": range, "mission_id": mission_id, "agent": agent},
        exported={"since": since, "mission_id": mission_id, "agent": agent},
        section="costs",
    )


@router.api_route("/costs/reprice", methods=GET_AND_POST)
async def reprice_page(actor: CurrentActor, request: Request) -> Response:
    actor.who.require(Role.ADMIN)
    models = [row.model for row in await service.grouped(actor, ["model"], CostFilter()) if row.model]

    async def submit(values: Any, _: BoundForm) -> Response:
        if not (await service.reprice(actor, checked(service.Repricing, values))).charges:
            raise Invalid("No charge of that model on those days has another cost at this price.")
        return redirect_to(link("/audit", action="cost.reprice"))

    rate = {"type": "number"}
    price = schema_of(("input", "output"), input=rate, output=rate, cached_input=rate, cache_write=rate)
    schema = schema_of(
        ("model", "price", "reason"),
        model=one_of({model: model for model in models}) if models else {"type": "string"},
        price=price | {"title": "Dollars for a million tokens"},
        since={"type": "string", "format": "date", "title": "First day"},
        until={"type": "string", "format": "date", "title": "Last day"},
        reason=_REASON,
    )
    intro = (
        "Works out a model's past charges again from their tokens, except those that were corrected singly. "
        "New calls go by casework.toml."
    )
    about: dict[str, Any] = {"back": "/costs", "trail": {"/costs": "Costs"}, "section": "costs"}
    return await dialog(
        actor, request, schema, submit, title="Correct a price", intro=intro, button="Correct", **about
    )


@router.api_route("/charges/{charge_id}", methods=GET_AND_POST)
async def charge_page(actor: CurrentActor, request: Request, charge_id: str) -> Response:
    await actor.find_job("charge", charge_id, Role.ADMIN)
    charge, back = await service.charge(actor, charge_id), f"/cases/{ids.case_of(charge_id)}"

    async def submit(values: Any, _: BoundForm) -> Response:
        await service.correct(actor, charge_id, checked(service.Correction, values))
        return redirect_to(back)

    schema = schema_of(
        ("cost", "reason"), cost={"type": "number", "title": "Cost, in dollars"}, reason=_REASON
    )
    was = "of unknown cost" if charge.cost is None else as_text(charge.cost)
    intro = f"This charge is {was}. The totals of its case, job, mission and budgets follow the correction."
    return await dialog(
        actor, request, schema, submit, title="Correct a cost", intro=intro, button="Save", back=back
    )


def _overview(total: CostRow, days: list[CostRow], dollars: Callable[[Decimal], str]) -> Surface:
    unknown = (
        f"{count(total.unpriced, 'charge')} of unknown cost"
        if total.unpriced
        else count(total.charges, "charge")
    )
    blocks: list[Block] = [
        Metric("Spent", cost_text(total.cost, total.unpriced, dollars), unknown),
        Metric("Input tokens", total.input_tokens, f"{total.cached_tokens:,} from the cache"),
        Metric("Output tokens", total.output_tokens, f"{total.reasoning_tokens:,} of reasoning"),
    ]
    if len(days) > 1:
        x = {
            "field": "day",
            "timeUnit": "utcyearmonthdate",
            "title": None,
            "axis": {"grid": False, "format": "%d %b"},
        }
        y = {
            "field": "cost",
            "type": "quantitative",
            "title": None,
            "axis": {"format": "$,.4~f", "tickCount": 4},
        }
        rows = [{"day": str(row.day), "cost": float(row.cost or 0)} for row in days]
        blocks.append(
            Chart("Cost per day", rows, {"mark": "bar", "width": 900, "encoding": {"x": x, "y": y}})
        )
    return Surface(title="Costs", blocks=blocks)
