"""`Resource`: a typed collection that a mission's jobs and operators share."""

import json
import math
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from casework.core.ledger.hooks import ResourceStorage
from casework.ledger.rows import RowEdit
from casework.model import limits
from casework.model.errors import AgentError, FieldError, Invalid, NotFound
from casework.model.fields import form_of
from casework.model.records import ResourceRecord, RowRecord
from casework.model.text import suggest
from casework.runtime.forms import Form
from casework.runtime.reach import Reach, reach_for

M = TypeVar("M", bound=BaseModel)


class Shape(Generic[M]):
    """What a resource's rows are, and how they are stored."""

    operations = frozenset({"list", "create", "update", "delete", "import"})

    def __init__(self, name: str, title: str, model: type[M], key: str) -> None:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise AgentError(f"The resource {name!r} needs a Pydantic model class, not {model!r}.")
        if key not in model.model_fields:
            raise AgentError(f"{model.__name__} has no field {key!r}. {suggest(key, model.model_fields)}")
        self.name, self.title, self.model = name, title, model
        self.key = model.model_fields[key].alias or key

    @cached_property
    def form(self) -> Form:
        return Form(self.model)

    def record(self) -> ResourceRecord:
        return ResourceRecord(name=self.name, title=self.title, key=self.key, row_schema=self.form.schema)

    def columns(self, rows: list[RowRecord]) -> dict[str, str]:
        """Their labels by their names, for a table of these rows."""
        return {it.name: it.label for it in form_of(self.form.schema).children}

    def load(self, values: Any, key: str = "") -> M:
        subject = f"The row {key!r} of {self.name}" if key else "The row"
        row: M = self.form.load(subject, to_json(values).decode())
        return row

    def load_stored(self, values: dict[str, Any], key: str) -> M:
        """Read a row from the ledger. Older releases stored a float that is not finite as null."""
        try:
            return self.load(values, key)
        except Invalid:
            fields = self.model.model_fields
            floats = (it.alias or name for name, it in fields.items() if it.annotation is float)
            return self.load(values | {name: math.nan for name in floats if values.get(name, 0) is None}, key)

    def store(self, row: M) -> tuple[str, dict[str, Any]]:
        """Its key, and its JSON value."""
        text = row.model_dump_json(by_alias=True, round_trip=True)
        advice = "Keep long text in an output."
        limits.check_size(f"A row of {self.name}", len(text.encode()), limits.RECORD_BYTES, advice)
        values = from_json(text)
        key = str(values[self.key]) if isinstance(values[self.key], str | int) else ""
        if not (key.strip() and key.isprintable() and len(key) <= limits.TITLE_CHARS):
            fault = FieldError(self.key, f"The key must be one line of 1 to {limits.TITLE_CHARS} characters")
            raise Invalid.listing(f"The row of {self.name} is not valid", [fault])
        self._check_comes_back(row, values)
        return key, values

    def _check_comes_back(self, row: M, values: dict[str, Any]) -> None:
        """Refuse a row that would be read back with other values, or could not be read back at all."""
        subject, given = f"The row of {self.name} cannot be stored", row.model_dump(round_trip=True)
        if faults := [
            FieldError(name, "It must be a finite number") for name, it in given.items() if _has_nan(it)
        ]:
            raise Invalid.listing(subject, faults)
        try:
            read = self.load(values).model_dump(round_trip=True)
        except Invalid as error:
            raise Invalid.listing(f"{subject}, since it could not be read again", error.fields) from None
        if to_json(read) != to_json(given) and read != given:
            why = (
                "It would be read back as another value. Look for a validator that changes it, or a subclass"
            )
            raise Invalid.listing(
                subject, [FieldError(it, why) for it in given if read.get(it, ...) != given[it]]
            )


class Resource(Generic[M]):
    """Rows that all the jobs of a mission share. Use it inside a step, or read it in a surface.

    A step's changes are committed together with its result, and not at all if it fails.
    """

    def __init__(self, shape: Shape[M]) -> None:
        self._shape = shape

    def get(self, key: str | int) -> M | None:
        reach, key = self._reach(), str(key)
        return self._as_edited(reach, key, self._read(reach, key).get(key))

    def all(self) -> list[M]:
        """In the order of their keys."""
        reach = self._reach()
        stored = self._read(reach, None)
        keys = sorted({*stored, *(reach.edits or {}).get(self._shape.name, ())})
        return [row for key in keys if (row := self._as_edited(reach, key, stored.get(key))) is not None]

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

    def _reach(self) -> Reach:
        return reach_for(f"The resource {self._shape.name}")

    def _read(self, reach: Reach, key: str | None) -> dict[str, str]:
        storage = reach.ledger.extensions.one(ResourceStorage)
        return reach.ledger.read_now(storage.read, reach.mission_id, self._shape.name, key)

    def _edits(self) -> dict[str, RowEdit]:
        if (edits := self._reach().edits) is None:
            raise AgentError(f"A surface cannot change {self._shape.name}. Use a mutating action's step.")
        return edits.setdefault(self._shape.name, {})

    def _as_edited(self, reach: Reach, key: str, stored: str | None) -> M | None:
        values = None if stored is None else json.loads(stored)
        if edit := (reach.edits or {}).get(self._shape.name, {}).get(key):
            values = edit.applied_to(values)
        return None if values is None else self._shape.load_stored(values, key)


def _has_nan(value: Any) -> bool:
    """Return whether there is NaN or an infinity anywhere in the value, which JSON would turn into null."""
    if isinstance(value, dict | list | tuple | set):
        return any(map(_has_nan, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and not math.isfinite(value)
