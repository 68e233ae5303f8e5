"""Show and edit the rows of a resource that a controller keeps."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from casework.core.ledger.changes import audit
from casework.core.ledger.queries.common import PageRequest, found
from casework.core.ledger.rows import RowEdit
from casework.core.model import json_text
from casework.core.model.fields import Field, form_of
from casework.core.model.records import Page, RowRecord
from casework.core.runtime.values.forms import Form
from casework.features.resources.row_stores import RowStore
from casework.kinds.controllers.resources import RemoteResourceSchema
from casework.spreadsheets.rows import Reading


@dataclass
class ControllerRowStore(RowStore):
    """The rows that a controller keeps. It gives them all at once, and they are searched and paged here."""

    shape: RemoteResourceSchema
    _rows: list[RowRecord] | None = None

    @property
    def _who(self) -> tuple[str, str]:
        return self.mission_id, self.actor.who.email

    async def known_size(self) -> int | None:
        return None

    async def size(self, search: str) -> int:
        return len(await self._matching(search))

    async def page(self, search: str, paging: PageRequest) -> Page[RowRecord]:
        rows, start = (
            await self._matching(search),
            int(paging.after) if paging.after and paging.after.isdecimal() else 0,
        )
        end = start + paging.limit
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
        await self._note("row.save")
        return await self.shape.save(*self._who, their_key, accepted)

    async def delete(self, key: str) -> None:
        their_key = await self._their_key(key)
        await self._note("row.delete")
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
        """Write the audit entry before the change is sent, since we may never learn how it went."""
        await self.actor.ledger.write(
            audit.record, self.actor.audit_entry(action, self.shape.name, self.mission_id, **detail)
        )
