"""Evaluate a policy's condition, in which each field of the form is a variable."""

import contextlib
import json
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.fields import Field, form_of

if TYPE_CHECKING:
    from casework.expressions import Expression

_KEYWORDS = (
    "true",
    "false",
    "null",
    "in",
    "int",
    "uint",
    "double",
    "bool",
    "string",
    "bytes",
    "list",
    "map",
    "type",
)
"""CEL has a meaning of its own for these, so a field of such a name cannot be a variable."""


@lru_cache(maxsize=256)
def compiled(condition: str, schema: str) -> tuple["Expression", Field]:
    """Return a condition for the form with this JSON Schema, or raise `Invalid`."""
    from casework.expressions import ANYTHING, Language

    form = form_of(json.loads(schema))
    expression = Language({it.name: ANYTHING for it in form.children if it.name not in _KEYWORDS}).compile(
        condition
    )
    if not expression.may_be_boolean:
        raise Invalid("It must be true or false, as total < 500 is.")
    return expression, form


def evaluate(condition: str, schema: str, initial: str) -> bool:
    """Return whether suggested values meet a condition. Raise a `CaseworkError` if that cannot be told."""
    expression, form = compiled(condition, schema)
    return expression.evaluate(_with_numbers(form, json.loads(initial))) is True


def check(condition: str, examples: list[tuple[str, str]]) -> None:
    """Raise an error for a condition that works on none of these forms and values.

    Without any, only its syntax can be checked.
    """
    if not examples:
        names: dict[str, Any] = {it: {} for it in re.findall(r"[A-Za-z_]\w*", condition)}
        compiled(condition, json.dumps({"type": "object", "properties": names}))
    faults = []
    for schema, initial in examples:
        try:
            evaluate(condition, schema, initial)
        except CaseworkError as error:
            faults.append(error)
    if examples and len(faults) == len(examples):
        raise faults[-1]


def is_met(condition: str | None, schema: str, initial: str) -> bool:
    """Return whether a policy covers these values. In doubt it does not, so that a person is asked."""
    with contextlib.suppress(CaseworkError):
        return not condition or evaluate(condition, schema, initial)
    return False


def _with_numbers(field: Field, value: Any) -> Any:
    """Return a value with its amounts as numbers. JSON has a `Decimal` as a text."""
    if field.kind == "number" and isinstance(value, str):
        with contextlib.suppress(ValueError):
            return float(value)
    if field.kind == "rows" and isinstance(value, list):
        return [_with_numbers(field, it) for it in value]
    if field.kind in ("group", "rows") and isinstance(value, dict):
        return value | {
            it.name: _with_numbers(it, value[it.name]) for it in field.children if it.name in value
        }
    return value
