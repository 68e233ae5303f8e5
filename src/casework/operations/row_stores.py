"""Where a resource's rows are: in the ledger, or with a controller."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from casework.ledger.changes import audit
from casework.ledger.changes import resources as changes
from casework.ledger.queries import resources as queries
from casework.ledger.queries.common import Window, found
from casework.ledger.rows import RowEdit
from casework.model import json_text
from casework.model.errors import FieldError, Invalid, TooLarge
from casework.model.fields import Field, form_of
from casework.model.records import Page, RowRecord
from casework.operations import files
from casework.operations.actor import Actor
from casework.remote.resources import RemoteShape
from casework.runtime.forms import Form
from casework.runtime.resources import Shape
from casework.tables.rows import Reading

_CHANGES_SHOWN = 100


@dataclass
class Store(ABC):
    """The rows of one resource in one mission, as one person sees and changes them."""

    actor: Actor
    mission_id: str
    shape: Shape[Any]

    @abstractmethod
    async def known_size(self) -> int | None:
        """Return the number of rows, or None if finding it out would take a call to another program."""

    @abstractmethod
    async def size(self, search: str) -> int: ...

    @abstractmethod
    async def page(self, search: str, window: Window) -> Page[RowRecord]: ...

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


class StoreKind(NamedTuple):
    """The extension point for resources whose rows are not in the ledger."""

    shape: type[Shape[Any]]
    store: type[Store]


class InLedger(Store):
    async def known_size(self) -> int | None:
        return await self.size("")

    async def size(self, search: str) -> int:
        return await self.actor.ledger.read(queries.size, self.mission_id, self.shape.name, search)

    async def page(self, search: str, window: Window) -> Page[RowRecord]:
        return await self.actor.ledger.read(queries.many, self.mission_id, self.shape.name, search, window)

    async def everything(self, search: str) -> tuple[list[str], Iterable[dict[str, Any]]]:
        stored = await self.actor.ledger.read(queries.everything, self.mission_id, self.shape.name, search)
        return list(self.shape.form.schema["properties"]), map(json.loads, stored.values())

    async def one(self, key: str) -> RowRecord:
        return await self.actor.ledger.read(queries.one, self.mission_id, self.shape.name, key)

    async def form(self, key: str | None = None) -> Form:
        return self.shape.form

    async def save(self, key: str | None, values: dict[str, Any], revision: int | None) -> RowRecord:
        own_key, values = self.shape.store(self.shape.load(values))
        if key not in (None, own_key):
            why = f"The key cannot change from {key!r}. Add a row, and delete this one"
            raise Invalid.listing("The row was not saved", [FieldError(self.shape.key, why)])
        file_ids = await files.named_in(self.actor, self.shape.form.schema, json_text.dump(values))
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
            stored = self.actor.ledger.read_now(queries.stored_rows, self.mission_id, self.shape.name, keys)
            outcomes, changed = Counter[str](), list[dict[str, Any]]()
            for edit in edits:
                old = json.loads(stored[edit.key][0]) if edit.key in stored else None
                outcomes[changes.outcome_of(old, edit.applied_to(old))] += 1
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
        deed = actor.deed("resource.import", name, self.mission_id, rows=len(edits))
        return dict(await actor.do(deed, changes.apply, self.mission_id, name, edits, actor.who.email))

    async def _edit(self, action: str, edit: RowEdit, revision: int | None, file_ids: list[str]) -> None:
        actor, name = self.actor, self.shape.name
        deed = actor.deed(action, name, self.mission_id, key=edit.key)
        await actor.do(
            deed, changes.edit_one, self.mission_id, name, edit, revision, file_ids, actor.who.email
        )


@dataclass
class AtController(Store):
    """It gives all its rows at once, and they are searched and paged here."""

    shape: RemoteShape
    _rows: list[RowRecord] | None = None

    @property
    def _who(self) -> tuple[str, str]:
        return self.mission_id, self.actor.who.email

    async def known_size(self) -> int | None:
        return None

    async def size(self, search: str) -> int:
        return len(await self._matching(search))

    async def page(self, search: str, window: Window) -> Page[RowRecord]:
        rows, start = (
            await self._matching(search),
            int(window.after) if window.after and window.after.isdecimal() else 0,
        )
        end = start + window.limit
        return Page(items=rows[start:end], next=str(end) if end < len(rows) else None)

    async def everything(self, search: str) -> tuple[list[str], Iterable[dict[str, Any]]]:
        rows = [it.values for it in await self._matching(search)]
        return list(dict.fromkeys(name for row in rows for name in row)), rows

    async def one(self, key: str) -> RowRecord:
        row = next((it for it in await self._matching("") if it.key == key), None)
        return found(row, f"row of {self.shape.title} with the key", key)

    async def form(self, key: str | None = None) -> Form:
        return await self.shape.row_form(*self._who, await self._their_key(key))

    async def save(self, key: str | None, values: dict[str, Any], revision: int | None) -> RowRecord:
        accepted = json.loads((await self.form(key)).accept("The row", values))
        their_key = await self._their_key(key)
        await self._note("row.save", key=key)
        return await self.shape.save(*self._who, their_key, accepted)

    async def delete(self, key: str) -> None:
        their_key = await self._their_key(key)
        await self._note("row.delete", key=key)
        await self.shape.delete(*self._who, their_key)

    async def import_forms(self) -> tuple[Field, Form | None]:
        schema, beside = await self.shape.import_forms(*self._who)
        return replace(form_of(schema), kind="rows"), beside if beside.schema["properties"] else None

    def edits_in(self, reading: Reading, *, keep_blanks: bool) -> list[RowEdit]:
        return [RowEdit(str(line), values, None) for line, values in reading.rows.items()]

    async def foresee(self, edits: list[RowEdit]) -> dict[str, Any]:
        return {"sent": len(edits)}

    async def take_in(self, edits: list[RowEdit], beside: Any) -> dict[str, Any]:
        await self._note("resource.import", rows=len(edits))
        said = await self.shape.take_in(*self._who, [it.values or {} for it in edits], beside)
        return {"sent": len(edits), "message": said or None}

    async def _their_key(self, key: str | None) -> Any:
        """Return a row's key as the controller has it, which may be a number."""
        return None if key is None else (await self.one(key)).values.get(self.shape.key, key)

    async def _matching(self, search: str) -> list[RowRecord]:
        self._rows = await self.shape.rows(*self._who) if self._rows is None else self._rows
        texts = (" ".join(json_text.leaves(it.values)).lower() for it in self._rows)
        return [
            row
            for row, text in zip(self._rows, texts, strict=True)
            if all(it in text for it in search.lower().split())
        ]

    async def _note(self, action: str, **detail: Any) -> None:
        """Before it is sent, since we may never learn how it went."""
        await self.actor.ledger.write(
            audit.record, self.actor.deed(action, self.shape.name, self.mission_id, **detail)
        )
