"""A controller's resources. Their rows stay there, and each change is one action, sent once."""

from collections.abc import Mapping
from typing import Any

from casework.core.model import ids, json_text
from casework.core.model.errors import Forbidden, Unavailable
from casework.core.model.fields import Schema
from casework.core.model.records import RowRecord
from casework.core.model.text import clean_title, count, label
from casework.core.runtime.project.resource_schema import ResourceSchema
from casework.core.runtime.values.forms import Form
from casework.kinds.controllers import documents, intake
from casework.kinds.controllers.connection import Unsure
from casework.kinds.controllers.contract import DeclaredResource, Document, Reply
from casework.kinds.controllers.contract_fields import ContractModel, FieldSpec, FieldSpecs, schema_of
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent

_KEY = "id"
_VIEWS = {"create": "create", "edit": "update", "import": "import"}
"""This gives the operation behind each view that a controller may replace with a surface of its own."""


class _Columns(ContractModel):
    columns: FieldSpecs


class RemoteResourceSchema(ResourceSchema[Any]):
    def __init__(self, remote_agent: RemoteAgent, declared: DeclaredResource) -> None:
        self._remote_agent, self._declared, self._surface = (
            remote_agent,
            declared,
            f"mission.agent.resource.{declared.id}",
        )
        self.name = f"{remote_agent.slug}.{declared.id}".replace("/", "_")
        self.title, self.key = declared.label or label(declared.id), _KEY
        self.form = documents.OpenForm(schema_of(declared.fields))
        self._mounted = {it.view: it.surface for it in declared.mounted_views}
        mounted = (operation for view, operation in _VIEWS.items() if view in self._mounted)
        self.operations = frozenset({*declared.operations, *mounted})

    def columns(self, rows: list[RowRecord]) -> dict[str, str]:
        labels, display = {it.id: it.label for it in self._declared.fields}, self._declared.display
        names = (display and display.columns) or [*labels] or [name for row in rows for name in row.values]
        return {name: labels.get(name) or label(name) for name in (_KEY, *names)}

    async def rows(self, mission_id: str, person: str) -> list[RowRecord]:
        if "list" not in self.operations:
            return []
        reply = await self._remote_agent.invoke(
            CallContext(mission_id, person), self._surface, self._action("list"), {}
        )
        return [_record(it, str(number)) for number, it in enumerate(reply.rows, 1)]

    async def row_form(self, mission_id: str, person: str, key: Any = None) -> Form:
        """Return the form of a new row, or of the row with this key."""
        call_context = CallContext(mission_id, person)
        surface, document = await self._row_view(call_context, key)
        fields = documents.fields_in(document) or self._declared.fields
        return documents.OpenForm(
            await documents.schema_for(self._remote_agent, call_context, surface, fields)
        )

    async def save(self, mission_id: str, person: str, key: Any, values: Mapping[str, Any]) -> RowRecord:
        usual = self._action("create" if key is None else "update")
        surface, document = await self._row_view(CallContext(mission_id, person), key)
        values = dict(values) if key is None else {**values, _KEY: key}
        action = (document.submit and document.submit.action) or usual
        reply = await self._change(mission_id, person, surface, action, values)
        return _record(next((it.item for it in reply.effects if it.item), values), "")

    async def _row_view(self, call_context: CallContext, key: Any) -> tuple[str, Document]:
        if (surface := self._mounted.get("create" if key is None else "edit")) is None:
            return self._surface, Document()
        return surface, await documents.load(
            self._remote_agent, call_context, surface, {} if key is None else {_KEY: key}
        )

    async def delete(self, mission_id: str, person: str, key: Any) -> None:
        await self._change(mission_id, person, self._surface, self._action("delete"), {_KEY: key})

    async def import_forms(self, mission_id: str, person: str) -> tuple[Schema, Form]:
        """Return the schema of a row, and the form of what is asked beside the table."""
        call_context, document = (
            CallContext(mission_id, person),
            await self._import_document(mission_id, person),
        )
        columns: list[FieldSpec] = self._remote_agent.link.read(
            _Columns, {"columns": document.columns}
        ).columns
        beside = await documents.schema_for(self._remote_agent, call_context, self._surface, document.fields)
        return schema_of(columns or self._declared.fields), documents.OpenForm(beside)

    async def take_in(
        self, mission_id: str, person: str, rows: list[dict[str, Any]], beside: Mapping[str, Any]
    ) -> str:
        """Send rows to the controller to import, and return what it said."""
        submit = (await self._import_document(mission_id, person)).submit
        action, surface = (
            (submit and submit.action) or self._action("import"),
            self._mounted.get("import", self._surface),
        )
        # The contract's name is `records`. Controllers that were written for Casework may read `rows`.
        reply = await self._change(
            mission_id, person, surface, action, {**beside, "records": rows, "rows": rows}
        )
        counts = (f"It imported {count(it.count, 'row')}." for it in reply.effects if type(it.count) is int)
        return " ".join([*counts, reply.words]).strip()

    async def _import_document(self, mission_id: str, person: str) -> Document:
        self._action("import")
        surface = self._mounted.get("import")
        return (
            await documents.load(self._remote_agent, CallContext(mission_id, person), surface)
            if surface
            else Document()
        )

    def _action(self, operation: str) -> str:
        if operation not in self.operations:
            raise Forbidden(
                f"The agent {self._remote_agent.slug!r} does not offer to {operation} {self.title}. "
                "Do it there."
            )
        return f"resource.{self._declared.id}.{operation}"

    async def _change(
        self, mission_id: str, person: str, surface: str, action: str, values: Mapping[str, Any]
    ) -> Reply:
        call_context = CallContext(mission_id, person)
        try:
            reply = await self._remote_agent.invoke(call_context, surface, action, values, key=ids.new_id())
        except Unsure as error:
            raise Unavailable(
                f"{error} The change may have been made: look before you send it again."
            ) from None
        await intake.take_or_note(self._remote_agent, "", call_context, reply)
        return reply


def _record(values: Mapping[str, Any], otherwise: str) -> RowRecord:
    key = values.get(_KEY, otherwise)
    text = clean_title(key if isinstance(key, str) else json_text.dump(key))
    return RowRecord(key=text, values=dict(values), revision=0, updated_at=None, updated_by=None)
