"""A controller's `job.configurator` document, as sections with things to read and commands to send."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from casework.core.model import limits
from casework.core.model.blocks import Block, Table, Text
from casework.core.model.errors import Unavailable
from casework.core.model.fields import Schema
from casework.core.model.text import label
from casework.kinds.controllers import documents
from casework.kinds.controllers.contract import CONFIGURATOR, Few, Labelled
from casework.kinds.controllers.contract_fields import (
    Caption,
    Choice,
    ContractModel,
    FieldSpec,
    FieldSpecs,
    Prose,
    TheirId,
)
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent

Values = dict[str, Any]

_SCHEMA_VERSIONS = ["1", "2"]


class _Confirmation(ContractModel):
    title: Caption = ""
    message: Prose = ""


class _Binding(ContractModel):
    action_id: TheirId
    confirmation: _Confirmation | None = None


class _Slot(Labelled):
    value: str = ""
    multiline: bool = False


class _Check(ContractModel):
    label: Caption = ""
    status: Caption = ""


class _Data(ContractModel):
    """The data of a component. Each type of component uses some of these fields."""

    fields: FieldSpecs = []
    save_label: Caption = ""
    resource_id: TheirId | None = None
    columns: Annotated[list[Labelled], Few] = []
    rows: Annotated[list[Values], Field(max_length=limits.DATASET_ROWS)] = []
    labels: dict[str, Caption] = {}
    create_fields: FieldSpecs = []
    import_fields: FieldSpecs = []
    slots: Annotated[list[_Slot], Few] = []
    tokens: Annotated[list[Values], Few] = []
    selected_node_id: Any = None
    selected_version_id: Any = None
    validation: Annotated[list[_Check], Few] = []
    preview: str | None = None


class _Component(ContractModel):
    type: Caption
    data: _Data = _Data()
    bindings: dict[str, _Binding] = {}


class _Section(Labelled):
    policy: Caption = "editable"
    component: _Component


class _Primary(ContractModel):
    label: Caption = ""
    status: Caption = ""
    binding: _Binding


class _Document(ContractModel):
    type: Caption = ""
    message: Prose = ""
    title: Caption = ""
    revision: Any = None
    sections: Annotated[list[_Section], Field(max_length=limits.WIDGETS)] = []
    readiness: Annotated[list[_Check], Few] = []
    primary_action: _Primary | None = None


class Command(NamedTuple):
    """A button of the configurator. `payload` turns its form's values into the action's input."""

    title: str
    action: str
    confirmation: str
    fields: list[FieldSpec]
    payload: Callable[[Values], Values] = dict

    @property
    def saved(self) -> Values:
        return {it.id: it.default for it in self.fields if it.default is not None and not it.read_only}

    async def schema(self, remote_agent: RemoteAgent, call_context: CallContext) -> Schema:
        return await documents.schema_for(remote_agent, call_context, CONFIGURATOR, self.fields)


class Section(NamedTuple):
    title: str
    blocks: list[Block]
    commands: dict[str, Command]


class Configurator(NamedTuple):
    title: str
    revision: Any
    sections: list[Section]
    bound: set[str]
    """The configurator has buttons for these actions, some of which may be locked at the moment."""

    @property
    def commands(self) -> dict[str, Command]:
        return {name: it for section in self.sections for name, it in section.commands.items()}

    def section_of(self, command: str) -> Section:
        return next(it for it in self.sections if command in it.commands)


async def load(remote_agent: RemoteAgent, call_context: CallContext) -> Configurator:
    written = await remote_agent.load(
        call_context, CONFIGURATOR, {"supported_schema_versions": _SCHEMA_VERSIONS}
    )
    document = remote_agent.link.read(_Document, written)
    if document.type == "ConfiguratorError":
        raise Unavailable(f"{remote_agent.link.subject} has no configurator for this job. {document.message}")
    shown = [it for it in document.sections if it.policy != "hidden" and it.component.type != "Review"]
    sections = [await _section(remote_agent, call_context, it) for it in shown]
    bindings = [binding for it in document.sections for binding in it.component.bindings.values()]
    if document.readiness or document.primary_action:
        sections.append(_review(document))
        bindings += [document.primary_action.binding] if document.primary_action else []
    return Configurator(document.title, document.revision, sections, {it.action_id for it in bindings})


async def _section(remote_agent: RemoteAgent, call_context: CallContext, section: _Section) -> Section:
    component, title = section.component, section.label or label(section.id)
    rows = component.data.rows
    if component.data.resource_id:
        rows = (
            await remote_agent.invoke(
                call_context, CONFIGURATOR, f"resource.{component.data.resource_id}.list", {}
            )
        ).rows
    commands = {
        f"{section.id}.{name}": _command(name, binding, component, rows)
        for name, binding in component.bindings.items()
        if section.policy == "editable"
        or (section.policy == "editable_with_confirmation" and binding.confirmation)
    }
    return Section(title, _blocks(title, component, rows), commands)


def _blocks(title: str, component: _Component, rows: list[Values]) -> list[Block]:
    data = component.data
    if component.type == "Form":
        return [
            Table(title, [{"field": it.label or label(it.id), "value": it.default} for it in data.fields])
        ]
    if component.type == "TemplateComposer":
        tables = {
            title: [{"part": it.label or it.id, "text": it.value} for it in data.slots],
            "Placeholders": [{"name": it.get("label"), "write": it.get("insertion")} for it in data.tokens],
            "Checks": [it.model_dump() for it in data.validation],
        }
        blocks: list[Block] = [Table(name, listed) for name, listed in tables.items() if listed]
        return [*blocks, Text(data.preview)] if data.preview else blocks
    return [
        Table(
            title, [{it.label or it.id: _cell(row.get(it.id)) for it in data.columns} or row for row in rows]
        )
    ]


def _cell(value: Any) -> Any:
    return value.get("href") or value.get("label") if isinstance(value, dict) else value


def _command(name: str, binding: _Binding, component: _Component, rows: list[Values]) -> Command:
    data = component.data
    command = _bound(data.labels.get(name) or data.save_label or label(name), binding)
    if component.type == "TemplateComposer":
        selected = data.model_dump(include={"selected_node_id", "selected_version_id"})
        slots = [
            FieldSpec(id=it.id, label=it.label, multiline=it.multiline, default=it.value) for it in data.slots
        ]
        blank = dict.fromkeys((it.id for it in slots), "")
        return command._replace(fields=slots, payload=lambda it: {"value": selected | {"slots": blank | it}})
    if component.type == "Form":
        return command._replace(fields=data.fields, payload=lambda values: {"value": values})
    if name == "delete":
        first = data.columns[0].id if data.columns else "id"
        options = [
            Choice(value=row["id"], label=str(row.get(first) or ""))
            for row in rows
            if isinstance(row.get("id"), str)
        ]
        return command._replace(fields=[FieldSpec(id="id", label="Row", required=True, options=options)])
    return command._replace(fields=data.import_fields if name == "import" else data.create_fields)


def _review(document: _Document) -> Section:
    primary, commands = document.primary_action, {}
    if primary and primary.status == "enabled" and all(it.status != "blocked" for it in document.readiness):
        commands["primary"] = _bound(primary.label or "Go on", primary.binding)
    checks = [{"check": it.label, "status": label(it.status)} for it in document.readiness]
    return Section("Review", [Table("Review", checks)] if checks else [], commands)


def _bound(title: str, binding: _Binding) -> Command:
    asked = binding.confirmation
    return Command(title, binding.action_id, f"{asked.title} {asked.message}".strip() if asked else "", [])
