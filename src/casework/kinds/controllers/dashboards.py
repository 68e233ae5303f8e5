"""Draw a controller's dashboards: their datasets' figures, their widgets and their filters."""

import asyncio
import statistics
from collections.abc import Mapping
from typing import Any

from casework.core.model import json_text, limits
from casework.core.model.blocks import Block, Chart, Filter, Metric, Table
from casework.core.model.errors import TooLarge, Unavailable
from casework.core.model.text import clean_title, label
from casework.kinds.controllers.contract import Dataset, Document, Reducer, ShownDataset, Widget, WidgetData
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent

Rows = list[dict[str, Any]]


def filters_of(document: Document, chosen: Mapping[str, str]) -> list[Filter]:
    """Return the dashboard's controls with their values. A choice that it does not offer is ignored."""
    filters = []
    for control in document.controls:
        options = {str(it.value): it.label or str(it.value) for it in control.options}
        value = chosen.get(control.id)
        if value is None or (options and value not in options):
            value = "" if control.default is None else str(control.default)
        title = control.label or label(control.id)
        filters.append(Filter(name=control.id, title=title, type=control.type, options=options, value=value))
    return filters


async def blocks_in(
    remote_agent: RemoteAgent,
    call_context: CallContext,
    surface: str,
    document: Document,
    launch: Mapping[str, Any] | None = None,
    chosen: Mapping[str, str] | None = None,
) -> list[Block]:
    """Return a dashboard's blocks.

    Each query gets the job's launch values, then its own input, then the filters, and later values win.
    """
    typed = {(it.id, str(option.value)): option.value for it in document.controls for option in it.options}
    filters = {
        it.name: typed.get((it.name, it.value), it.value)
        for it in filters_of(document, chosen or {})
        if it.value
    }
    inputs, queries = {it.id: it.input for it in document.datasets}, dict[str, asyncio.Future[Rows]]()

    async def rows_for(data: WidgetData) -> Rows:
        input = {**(launch or {}), **inputs.get(data.dataset_id or "", {}), **data.input, **filters}
        data = data.model_copy(update={"input": input})
        if (key := data.model_dump_json()) not in queries:
            queries[key] = asyncio.ensure_future(_rows_for(remote_agent, call_context, surface, data))
        return await queries[key]

    try:
        fetched = await asyncio.gather(
            *(rows_for(WidgetData(datasetId=it.id)) for it in document.datasets),
            *(rows_for(it.data or WidgetData()) for it in document.widgets),
        )
    except TooLarge as error:
        raise Unavailable(str(error)) from None
    datasets = list(zip(document.datasets, fetched, strict=False))
    blocks: list[Block] = [_reduced(metric, rows) for it, rows in datasets for metric in it.metrics]
    for widget, rows in zip(document.widgets, fetched[len(datasets) :], strict=True):
        blocks += _drawn(widget, rows, document.datasets)
    in_tables = {
        it.data.dataset_id for it in document.widgets if it.data and it.visualization.type == "table"
    }
    return blocks + [table_of(it, rows) for it, rows in datasets if it.id not in in_tables]


async def dataset_rows(
    remote_agent: RemoteAgent, call_context: CallContext, surface: str, dataset: str, input: Mapping[str, Any]
) -> Rows:
    return (await remote_agent.invoke(call_context, surface, f"dataset.{dataset}.query", input)).rows


def table_of(dataset: Dataset, rows: Rows, title: str = "") -> Table:
    if columns := dataset.display and dataset.display.columns:
        rows = [{name: row.get(name) for name in columns} for row in rows]
    return Table(title or dataset.label or label(dataset.id), rows)


def _drawn(widget: Widget, rows: Rows, datasets: list[ShownDataset]) -> list[Block]:
    if widget.visualization.type == "metric":
        return list(_metrics(widget.title, rows))
    if widget.visualization.type == "vega-lite" and (spec := widget.visualization.spec):
        inline = spec.get("data", {}).get("values") if isinstance(spec.get("data"), dict) else None
        own = [it for it in inline if isinstance(it, dict)] if isinstance(inline, list) else []
        return [
            Chart(widget.title, rows or own, {k: v for k, v in spec.items() if k not in ("data", "$schema")})
        ]
    source = next((it for it in datasets if widget.data and it.id == widget.data.dataset_id), None)
    return [table_of(source, rows, widget.title) if source else Table(widget.title, rows)]


def _reduced(metric: Reducer, rows: Rows) -> Metric:
    def numbers(name: str) -> list[float]:
        return [it for row in rows if isinstance(it := row.get(name), int | float)]

    title, values = metric.label or label(metric.id), numbers(metric.field)
    figures: dict[str, float | str] = {
        "row_count": len(rows),
        "distinct_count": len(
            {json_text.dump(it) for row in rows if (it := row.get(metric.field)) is not None}
        ),
        "sum": round(sum(values), 6),
        "avg": round(statistics.fmean(values), 2) if values else "None",
        "max": max(values, default="None"),
        "ratio": " / ".join(
            f"{sum(numbers(it)):,.12g}" for it in (metric.numerator_field, metric.denominator_field)
        ),
    }
    if metric.reducer not in figures:
        return Metric(title, "None", f"The reducer {metric.reducer!r} is not known.")
    return Metric(title, figures[metric.reducer], metric.suffix)


async def _rows_for(
    remote_agent: RemoteAgent, call_context: CallContext, surface: str, data: WidgetData
) -> list[dict[str, Any]]:
    if data.dataset_id:
        return await dataset_rows(remote_agent, call_context, surface, data.dataset_id, data.input)
    if data.action:
        # Looking at a page must change nothing. A resource's list counts as mutating only by default.
        declared, lists = (
            remote_agent.card.actions.get(data.action),
            {f"resource.{it.id}.list" for it in remote_agent.card.resources},
        )
        if (declared is None or declared.mutating) and data.action not in lists:
            raise Unavailable(
                f"A widget is fed by {data.action}, which is not declared with mutating=False. Declare it so."
            )
        return (await remote_agent.invoke(call_context, surface, data.action, data.input)).rows
    return [data.values] if isinstance(data.values, dict) else (data.values or [])[: limits.DATASET_ROWS]


def _metrics(title: str, rows: list[dict[str, Any]]) -> list[Metric]:
    if all("value" in row for row in rows):
        named = [(row.get("label") or title, row["value"]) for row in rows]
    else:
        named = [(label(name) if len(rows[0]) > 1 else title, it) for name, it in rows[0].items()]
    return [
        Metric(clean_title(name), it if isinstance(it, int | float) else clean_title(it))
        for name, it in named[: limits.WIDGETS]
    ]
