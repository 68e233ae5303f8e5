"""Check values against JSON Schemas that people and other programs wrote."""

import contextlib
import functools
import json
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from casework.core.model import json_text
from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.core.model.text import clean, suggest

Place = tuple[str | int, ...]
"""This is the path to a part of a value."""

_MOST_FAULTS = 100
_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "empty",
}


class Checker:
    """Checks values against one schema, and raises `Invalid` if the schema itself is not valid.

    It fetches no `$ref`, and no pattern can make it hang.
    """

    def __init__(self, schema: Schema) -> None:
        import jsonschema_rs

        self._schema = schema
        try:
            self._validator = jsonschema_rs.validator_for(
                schema, validate_formats=True, pattern_options=jsonschema_rs.RegexOptions(), offline=True
            )
        except ValueError as error:
            place = getattr(error, "instance_path", [])
            why = getattr(error, "message", str(error))
            if place[-1:] == ["type"] and isinstance(name := getattr(error, "instance", None), str):
                why = f"There is no type {name!r}. {suggest(name, _TYPES)}"
            raise SchemaFault(
                f"This is not a JSON Schema: {clean(why, 300).rstrip('.')}.", (*place,)
            ) from None

    def faults(self, value: Any) -> list[tuple[Place, str]]:
        found: dict[tuple[Place, str], None] = {}
        if not self._validator.is_valid(value):
            for error in self._validator.iter_errors(value):
                found |= dict.fromkeys(self._explain(error))
                if len(found) >= _MOST_FAULTS:
                    break
        return list(found)

    def _explain(self, error: "jsonschema_rs.ValidationError") -> Iterator[tuple[Place, str]]:
        place: Place = (*error.instance_path,)
        kind, about = error.kind.name, error.kind.as_dict()
        if kind == "required":
            yield (*place, about["property"]), "Field required"
        elif kind == "additionalProperties":
            known = _part(self._schema, [*error.schema_path[:-1], "properties"])
            for name in about["unexpected"]:
                yield (*place, name), f"There is no such field. {suggest(name, known)}"
        elif kind == "type":
            yield place, mistyped(about["types"], error.instance)
        elif kind == "anyOf":
            options = [it for it in about["context"] if not _is_only_mistyped(it, place)]
            if options:
                yield from (fault for inner in options[0] for fault in self._explain(inner))
            else:
                types = [name for it in about["context"] for name in it[0].kind.as_dict()["types"]]
                yield place, mistyped(types, error.instance)
        else:
            yield place, clean(error.message[-300:], 300)


class SchemaFault(Invalid):
    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


def usable_part(schema: Schema) -> Schema:
    """Return as much of another program's schema as is safe to use.

    It may be invalid, or have patterns that could run for ever.
    """
    for reduce in (dict, _without_patterns):
        with contextlib.suppress(Invalid):
            checker_for(part := dict(reduce(schema)))
            return part
    return {"type": "object"}


def _without_patterns(part: Any) -> Any:
    if not isinstance(part, dict):
        return list(map(_without_patterns, part)) if isinstance(part, list) else part
    return {k: _without_patterns(v) for k, v in part.items() if not (k == "pattern" and isinstance(v, str))}


def in_words(types: list[str]) -> str:
    return " or ".join(_TYPES.get(name, name) for name in dict.fromkeys(types) if name != "null") or "empty"


def mistyped(types: list[str], value: Any) -> str:
    advice = ""
    if "string" in types and isinstance(value, int | float):
        advice = ". Put it in quotes"
    return f"It must be {in_words(types)}, not {clean(json_text.dump(value), 80)}{advice}"


def types_of(schema: Schema | bool) -> list[str]:
    """Return the types that a schema allows, or an empty list if it does not say."""
    if not isinstance(schema, dict):
        return []
    if options := schema.get("anyOf"):
        each = [types_of(option) for option in options]
        return [name for names in each for name in names] if all(each) else []
    written = schema.get("type", [])
    return [written] if isinstance(written, str) else list(written)


def _is_only_mistyped(errors: list["jsonschema_rs.ValidationError"], place: Place) -> bool:
    return any(it.kind.name == "type" and (*it.instance_path,) == place for it in errors[:1])


def _part(schema: Any, path: list[str | int]) -> Any:
    for name in path:
        schema = schema.get(name, {}) if isinstance(schema, dict) else schema[int(name)]
    return schema


@functools.lru_cache(maxsize=1024)
def _checker(written: str) -> Checker:
    return Checker(json.loads(written))


def checker_for(schema: Schema) -> Checker:
    return _checker(json_text.dump(schema))
