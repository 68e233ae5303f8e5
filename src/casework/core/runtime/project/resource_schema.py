"""Describe the rows of a resource, and check that they can be stored."""

import math
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from casework.core.model import limits
from casework.core.model.errors import AgentError, FieldError, Invalid
from casework.core.model.fields import form_of
from casework.core.model.records import ResourceRecord, RowRecord
from casework.core.model.text import suggest
from casework.core.runtime.values.forms import Form

M = TypeVar("M", bound=BaseModel)


class ResourceSchema(Generic[M]):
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
        """Return the labels of the columns by their names, for a table of these rows."""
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
        """Return a row's key and its JSON value, or raise `Invalid` if it cannot be stored."""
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


def _has_nan(value: Any) -> bool:
    """Return whether there is NaN or an infinity anywhere in the value, which JSON would turn into null."""
    if isinstance(value, dict | list | tuple | set):
        return any(map(_has_nan, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) and not math.isfinite(value)
