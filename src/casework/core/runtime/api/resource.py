"""`Resource`: a typed collection that a mission's jobs and operators share."""

import json
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from casework.core.ledger.hooks import ResourceStorage
from casework.core.ledger.rows import RowEdit
from casework.core.model.errors import AgentError, Invalid, NotFound
from casework.core.runtime.execution.resource_context import ResourceContext, require_resource_context
from casework.core.runtime.project.resource_schema import ResourceSchema

M = TypeVar("M", bound=BaseModel)


class Resource(Generic[M]):
    """Rows that all the jobs of a mission share. Use it inside a step, or read it in a surface.

    A step's changes are committed together with its result, and not at all if it fails.
    """

    def __init__(self, shape: ResourceSchema[M]) -> None:
        self._shape = shape

    def get(self, key: str | int) -> M | None:
        resource_context, key = self._context(), str(key)
        return self._as_edited(resource_context, key, self._read(resource_context, key).get(key))

    def all(self) -> list[M]:
        """Return all the rows, in the order of their keys."""
        resource_context = self._context()
        stored = self._read(resource_context, None)
        keys = sorted({*stored, *(resource_context.edits or {}).get(self._shape.name, ())})
        return [
            row
            for key in keys
            if (row := self._as_edited(resource_context, key, stored.get(key))) is not None
        ]

    def put(self, row: M) -> None:
        """Add the row, or replace the one with its key."""
        if not isinstance(row, self._shape.model):
            raise AgentError(f"{self._shape.name} takes a {self._shape.model.__name__}, not {row!r:.80}.")
        key, values = self._shape.store(row)
        self._edits()[key] = RowEdit(key, values, {})

    def update(self, key: str | int, /, **fields: Any) -> None:
        """Set some fields. The others keep whatever anybody else gives them meanwhile."""
        shape, key, edits = self._shape, str(key), self._edits()
        if unknown := fields.keys() - shape.model.model_fields.keys():
            raise AgentError(f"{shape.model.__name__} has no field {min(unknown)!r}. Check the name.")
        if (row := self.get(key)) is None:
            raise NotFound(f"{shape.name} has no row {key!r}. Add one with put.")
        try:
            changed = shape.model.model_validate(dict(row) | fields, by_name=True, by_alias=False)
        except ValidationError as error:
            raise Invalid.from_pydantic(f"The row of {shape.name} is not valid", error.errors()) from None
        if shape.store(changed)[0] != key:
            raise AgentError(f"The key of a row of {shape.name} cannot change. Delete it and put another.")
        values = changed.model_dump(mode="json", by_alias=True, round_trip=True, include=set(fields))
        earlier = edits.get(key, RowEdit(key, {}, None))
        edits[key] = earlier._replace(values=(earlier.values or {}) | values)

    def delete(self, key: str | int) -> None:
        self._edits()[str(key)] = RowEdit(str(key), None, None)

    def _context(self) -> ResourceContext:
        return require_resource_context(f"The resource {self._shape.name}")

    def _read(self, resource_context: ResourceContext, key: str | None) -> dict[str, str]:
        storage = resource_context.ledger.extensions.one(ResourceStorage)
        return resource_context.ledger.read_now(
            storage.read, resource_context.mission_id, self._shape.name, key
        )

    def _edits(self) -> dict[str, RowEdit]:
        if (edits := self._context().edits) is None:
            raise AgentError(f"A surface cannot change {self._shape.name}. Use a mutating action's step.")
        return edits.setdefault(self._shape.name, {})

    def _as_edited(self, resource_context: ResourceContext, key: str, stored: str | None) -> M | None:
        values = None if stored is None else json.loads(stored)
        if edit := (resource_context.edits or {}).get(self._shape.name, {}).get(key):
            values = edit.applied_to(values)
        return None if values is None else self._shape.load_stored(values, key)
