"""A controller's documents and replies as our forms and blocks."""

from collections.abc import Mapping
from typing import Any

from casework.core.model import json_text, limits
from casework.core.model.blocks import Block, Metric, Table, Text
from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.core.model.schemas import checker_for
from casework.core.model.text import label
from casework.core.runtime.values.forms import Form
from casework.kinds.controllers import dashboards
from casework.kinds.controllers.contract import CostEstimate, Document, Reply, SetupPlan
from casework.kinds.controllers.contract_fields import Choice, FieldSpec, schema_of
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent


class OpenForm(Form):
    """A form that also lets unknown values pass, since the controller has the last word on its input."""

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


async def load(
    remote_agent: RemoteAgent, call_context: CallContext, surface: str, input: Mapping[str, Any] | None = None
) -> Document:
    return remote_agent.link.read(Document, await remote_agent.load(call_context, surface, input))


def fields_in(document: Document) -> list[FieldSpec]:
    """Return a document's fields, with its `values` as their defaults.

    A section's title goes before the labels of its fields.
    """
    fields = document.fields + [
        it.model_copy(update={"label": ": ".join(filter(None, [section.title, it.label or label(it.id)]))})
        for section in document.sections
        for it in section.fields
    ]
    return [
        it.model_copy(update={"default": document.values.get(it.id, it.default)})
        for it in fields[: limits.FORM_FIELDS]
    ]


async def schema_for(
    remote_agent: RemoteAgent, call_context: CallContext, surface: str, fields: list[FieldSpec]
) -> Schema:
    """Return the schema of a form, with the choices that come from the controller's resources."""
    rows: dict[str, list[dict[str, Any]]] = {}

    async def with_choices(field: FieldSpec) -> FieldSpec:
        if (source := field.options_source) is None:
            return field
        if source.resource not in rows:
            rows[source.resource] = (
                await remote_agent.invoke(call_context, surface, f"resource.{source.resource}.list", {})
            ).rows
        choices = [
            Choice(value=value, label=str(row.get(source.label_field or "") or value))
            for row in rows[source.resource]
            if isinstance(value := row.get(source.value_field), str | int)
        ]
        return field.model_copy(update={"options": choices})

    return schema_of([await with_choices(it) for it in fields])


async def blocks_in(
    remote_agent: RemoteAgent, call_context: CallContext, surface: str, written: Mapping[str, Any]
) -> list[Block]:
    """Return the blocks for all of a document but its form.

    A document of a kind that we do not know is shown as its values.
    """
    document = remote_agent.link.read(Document, written)
    texts = document.description, document.markdown, document.document and document.document.value
    blocks: list[Block] = [Text(it) for it in texts if it]
    if fixed := {it.label or it.id: it.default for it in fields_in(document) if it.read_only}:
        blocks.append(pairs(document.title, fixed))
    blocks += [Table(document.title, document.rows)] if document.rows else []
    blocks += await dashboards.blocks_in(remote_agent, call_context, surface, document)
    rest = {
        name: it for name, it in written.items() if name not in ("type", "id", "title", "submit", "state")
    }
    return blocks or (
        [] if fields_in(document) or not rest else [pairs(document.title or label(document.type), rest)]
    )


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
    if reply.draft:
        blocks += [Text(f"{label(it.severity)}: {it.message}") for it in reply.draft.suggestions]
    if reply.dry_run and reply.dry_run.cost_incurred:
        blocks.append(cost_range("Cost of the test run", reply.dry_run.cost_incurred))
    if estimate := SetupPlan.within(reply.setup_plan).cost_estimate:
        return [*blocks, cost_range("Estimated cost", estimate)]
    return blocks + ([pairs("Plan", reply.setup_plan)] if reply.setup_plan else [])


def cost_range(title: str, estimate: CostEstimate) -> Metric:
    if estimate.min is None or estimate.max is None:
        return Metric(title, "Unknown", estimate.basis)
    return Metric(title, f"{estimate.min:,.10g} to {estimate.max:,.10g} {estimate.unit}", estimate.basis)


def pairs(title: str, values: Mapping[str, Any]) -> Table:
    return Table(title, [{"field": label(name), "value": it} for name, it in values.items()])
