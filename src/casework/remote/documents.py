"""A controller's documents and replies as our forms and blocks."""

import asyncio
from collections.abc import Mapping
from typing import Any

from casework.model import json_text, limits
from casework.model.blocks import Block, Chart, Metric, Table, Text
from casework.model.errors import Invalid, TooLarge, Unavailable
from casework.model.fields import Schema
from casework.model.remote_fields import Choice, FieldSpec, schema_of
from casework.model.schemas import checker_for
from casework.model.text import clean_title, label
from casework.remote.contract import Document, Reply, Widget, WidgetData
from casework.remote.peer import About, Peer
from casework.runtime.forms import Form


class OpenForm(Form):
    """It lets other values pass too, since the controller has the last word on its input."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def accept(self, subject: str, values: Any) -> str:
        defaults = {name: it["default"] for name, it in self.schema["properties"].items() if "default" in it}
        return super().accept(subject, defaults | values if isinstance(values, dict) else values)

    def load(self, subject: str, text: str) -> Any:
        if faults := checker_for(self.schema).faults(values := json_text.parse(subject, text)):
            raise Invalid.at(f"{subject} is not valid", faults)
        return values


ANY_VALUES = OpenForm(schema_of([]))


async def load(peer: Peer, about: About, surface: str) -> Document:
    return peer.link.read(Document, await peer.load(about, surface))


def fields_in(document: Document) -> list[FieldSpec]:
    """With its `values` as their defaults. A section's title goes before its fields' labels."""
    fields = document.fields + [
        it.model_copy(update={"label": ": ".join(filter(None, [section.title, it.label or label(it.id)]))})
        for section in document.sections
        for it in section.fields
    ]
    return [
        it.model_copy(update={"default": document.values.get(it.id, it.default)})
        for it in fields[: limits.FORM_FIELDS]
    ]


async def schema_for(peer: Peer, about: About, surface: str, fields: list[FieldSpec]) -> Schema:
    """With the choices that come from its resources."""
    rows: dict[str, list[dict[str, Any]]] = {}

    async def with_choices(field: FieldSpec) -> FieldSpec:
        if (source := field.options_source) is None:
            return field
        if source.resource not in rows:
            rows[source.resource] = (
                await peer.invoke(about, surface, f"resource.{source.resource}.list", {})
            ).rows
        choices = [
            Choice(value=value, label=str(row.get(source.label_field or "") or value))
            for row in rows[source.resource]
            if isinstance(value := row.get(source.value_field), str | int)
        ]
        return field.model_copy(update={"options": choices})

    return schema_of([await with_choices(it) for it in fields])


async def blocks_in(peer: Peer, about: About, surface: str, written: Mapping[str, Any]) -> list[Block]:
    """All of a document but its form. One of a kind that we do not know is shown as its values."""
    document = peer.link.read(Document, written)
    texts = document.description, document.markdown, document.document and document.document.value
    blocks: list[Block] = [Text(it) for it in texts if it]
    if fixed := {it.label or it.id: it.default for it in fields_in(document) if it.read_only}:
        blocks.append(pairs(document.title, fixed))
    blocks += [Table(document.title, document.rows)] if document.rows else []
    blocks += await drawn(peer, about, surface, document.widgets)
    rest = {
        name: it for name, it in written.items() if name not in ("type", "id", "title", "submit", "state")
    }
    return blocks or (
        [] if fields_in(document) or not rest else [pairs(document.title or label(document.type), rest)]
    )


async def drawn(peer: Peer, about: About, surface: str, widgets: list[Widget]) -> list[Block]:
    async def draw(widget: Widget) -> list[Block]:
        try:
            rows = await _rows_for(peer, about, surface, widget.data or WidgetData())
        except TooLarge as error:
            raise Unavailable(str(error)) from None
        if widget.visualization.type == "metric":
            return list(_metrics(widget.title, rows))
        if widget.visualization.type == "vega-lite" and (spec := widget.visualization.spec):
            inline = spec.get("data", {}).get("values") if isinstance(spec.get("data"), dict) else None
            own = [it for it in inline if isinstance(it, dict)] if isinstance(inline, list) else []
            return [
                Chart(
                    widget.title, rows or own, {k: v for k, v in spec.items() if k not in ("data", "$schema")}
                )
            ]
        return [Table(widget.title, rows)]

    return [block for blocks in await asyncio.gather(*map(draw, widgets)) for block in blocks]


async def dataset_rows(
    peer: Peer, about: About, surface: str, dataset: str, input: Mapping[str, Any]
) -> list[dict[str, Any]]:
    return (await peer.invoke(about, surface, f"dataset.{dataset}.query", input)).rows


def blocks_of(reply: Reply) -> list[Block]:
    blocks: list[Block] = [Text(reply.words)] if reply.words else []
    for it in reply.effects:
        title = label(it.type.replace(".", " "))
        blocks += [pairs(title, values) for values in (it.summary, it.item, it.data) if values]
        blocks += [
            Table(name, rows[: limits.DATASET_ROWS])
            for name, rows in ((title, it.rows or it.items), ("Gaps", it.gaps))
            if rows
        ]
    return blocks + ([pairs("Plan", reply.setup_plan)] if reply.setup_plan else [])


def pairs(title: str, values: Mapping[str, Any]) -> Table:
    return Table(title, [{"field": label(name), "value": it} for name, it in values.items()])


async def _rows_for(peer: Peer, about: About, surface: str, data: WidgetData) -> list[dict[str, Any]]:
    if data.dataset_id:
        return await dataset_rows(peer, about, surface, data.dataset_id, data.input)
    if data.action:
        # Looking at a page must change nothing. A resource's list counts as mutating only by default.
        declared, lists = (
            peer.card.actions.get(data.action),
            {f"resource.{it.id}.list" for it in peer.card.resources},
        )
        if (declared is None or declared.mutating) and data.action not in lists:
            raise Unavailable(
                f"A widget is fed by {data.action}, which is not declared with mutating=False. Declare it so."
            )
        return (await peer.invoke(about, surface, data.action, data.input)).rows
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
