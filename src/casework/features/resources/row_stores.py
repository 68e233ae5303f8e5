"""Define the interface to a resource's rows, and implement it for the rows in the ledger."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.rows import RowEdit
from casework.core.model import json_text
from casework.core.model.errors import FieldError, Invalid, TooLarge
from casework.core.model.fields import Field, form_of
from casework.core.model.records import Page, RowRecord
from casework.core.runtime.project.resource_schema import ResourceSchema
from casework.core.runtime.values.forms import Form
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor
from casework.features.resources import store
from casework.spreadsheets.rows import Reading

_CHANGES_SHOWN = 100


@dataclass
class RowStore(ABC):
    """The rows of one resource in one mission, as one person sees and changes them."""

    actor: Actor
    mission_id: str
    shape: ResourceSchema[Any]

    @abstractmethod
    async def known_size(self) -> int | None:
        """Return the number of rows, or None if finding it out would take a call to another program."""

    @abstractmethod
    async def size(self, search: str) -> int: ...

    @abstractmethod
    async def page(self, search: str, paging: PageRequest) -> Page[RowRecord]: ...

    @abstractmethod
    async def everything(self, search: str) -> tuple[list[str], Iterable[dict[str, Any]]]:
        """Return the names of the columns, and all the rows that match."""

    @abstractmethod
    async def one(self, key: str) -> RowRecord: ...

    @abstractmethod
    async def form(self, key: str | None = None) -> Form:
        """Return the form that edits the row `key`, or without a key the form for a new row."""

    @abstractmethod
    async def save(self, key: str | None, values: dict[str, Any], revision: int | None) -> RowRecord: ...

    @abstractmethod
    async def delete(self, key: str) -> None: ...

    @abstractmethod
    async def import_forms(self) -> tuple[Field, Form | None]:
        """Return the columns of a table to import, and the form of whatever is asked beside the table."""

    @abstractmethod
    def edits_in(self, reading: Reading, *, keep_blanks: bool) -> list[RowEdit]:
        """Turn the rows of a table into edits, and add to `reading` the faults that are found in them."""

    @abstractmethod
    async def foresee(self, edits: list[RowEdit]) -> dict[str, Any]:
        """Return the fields of `ImportPreview` that say what the edits would change."""

    @abstractmethod
    async def take_in(self, edits: list[RowEdit], beside: Any) -> dict[str, Any]:
        """Apply the edits, and return the fields of `Imported`."""


class RowStoreKind(NamedTuple):
    """The extension point for resources whose rows are not in the ledger."""

    shape: type[ResourceSchema[Any]]
    store: type[RowStore]


class LedgerRowStore(RowStore):
    async def known_size(self) -> int | None:
        return await self.size("")

    async def size(self, search: str) -> int:
        return await self.actor.ledger.read(store.size, self.mission_id, self.shape.name, search)

    async def page(self, search: str, paging: PageRequest) -> Page[RowRecord]:
        return await self.actor.ledger.read(store.many, self.mission_id, self.shape.name, search, paging)

    async def everything(self, search: str) -> tuple[list[str], Iterable[dict[str, Any]]]:
        stored = await self.actor.ledger.read(store.everything, self.mission_id, self.shape.name, search)
        return list(self.shape.form.schema["properties"]), map(json.loads, stored.values())

    async def one(self, key: str) -> RowRecord:
        return await self.actor.ledger.read(store.one, self.mission_id, self.shape.name, key)

    async def form(self, key: str | None = None) -> Form:
        return self.shape.form

    async def save(self, key: str | None, values: dict[str, Any], revision: int | None) -> RowRecord:
        own_key, values = self.shape.store(self.shape.load(values))
        if key not in (None, own_key):
            why = f"The key cannot change from {key!r}. Add a row, and delete this one"
            raise Invalid.listing("The row was not saved", [FieldError(self.shape.key, why)])
        file_ids = await uploads.named_in(self.actor, self.shape.form.schema, json_text.dump(values))
        await self._edit("row.save", RowEdit(own_key, values, {}), 0 if key is None else revision, file_ids)
        return await self.one(own_key)

    async def delete(self, key: str) -> None:
        await self.one(key)
        await self._edit("row.delete", RowEdit(key, None, None), None, [])

    async def import_forms(self) -> tuple[Field, Form | None]:
        form = form_of(self.shape.form.schema)
        columns = [column for column in form.children if column.kind not in ("file", "files")]
        keyed = [
            replace(it, required=True, nullable=False) if it.name == self.shape.key else it for it in columns
        ]
        return replace(form, kind="rows", children=keyed), None

    def edits_in(self, reading: Reading, *, keep_blanks: bool) -> list[RowEdit]:
        matched = {self.shape.key, *filter(None, reading.columns.values())}
        edits: dict[str, tuple[int, RowEdit]] = {}
        for line, given in reading.rows.items():
            try:
                key, values = self.shape.store(self.shape.load(given))
            except (Invalid, TooLarge) as error:
                faults = error.fields if isinstance(error, Invalid) else [FieldError("", str(error))]
                reading.faults += [FieldError(f"line {line}, {at}".rstrip(", "), why) for at, why in faults]
                continue
            written = {name for name, it in given.items() if it is not None} if keep_blanks else matched
            edit = RowEdit(key, {name: value for name, value in values.items() if name in written}, values)
            first, earlier = edits.setdefault(key, (line, edit))
            if earlier.values != edit.values:
                clash = f"line {first} has the same key, {key!r}, and other values; keep one of them"
                reading.faults.append(FieldError(f"line {line}", clash))
        reading.faults.sort(
            key=lambda fault: int("".join(filter(str.isdigit, fault.field.partition(",")[0])) or 0)
        )
        return [edit for _, edit in edits.values()]

    async def foresee(self, edits: list[RowEdit]) -> dict[str, Any]:
        """Count the edits by outcome, and list the first stored values that they would change."""

        def compare() -> dict[str, Any]:
            keys = [edit.key for edit in edits]
            stored = self.actor.ledger.read_now(store.stored_rows, self.mission_id, self.shape.name, keys)
            outcomes, changed = Counter[str](), list[dict[str, Any]]()
            for edit in edits:
                old = json.loads(stored[edit.key][0]) if edit.key in stored else None
                outcomes[store.outcome_of(old, edit.applied_to(old))] += 1
                if old is not None and len(changed) < _CHANGES_SHOWN:
                    changed += [
                        {"key": edit.key, "field": name, "old": old.get(name), "new": new}
                        for name, new in (edit.values or {}).items()
                        if new != old.get(name)
                    ]
            return {**outcomes, "changes": changed}

        return await asyncio.to_thread(compare)

    async def take_in(self, edits: list[RowEdit], beside: Any) -> dict[str, Any]:
        actor, name = self.actor, self.shape.name
        audit_entry = actor.audit_entry("resource.import", name, self.mission_id, rows=len(edits))
        return dict(
            await actor.write(audit_entry, store.apply, self.mission_id, name, edits, actor.who.email)
        )

    async def _edit(self, action: str, edit: RowEdit, revision: int | None, file_ids: list[str]) -> None:
        actor, name = self.actor, self.shape.name
        audit_entry = actor.audit_entry(action, name, self.mission_id)
        await actor.write(
            audit_entry, store.edit_one, self.mission_id, name, edit, revision, file_ids, actor.who.email
        )
