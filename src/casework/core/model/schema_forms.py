"""Forms whose fields are written as JSON Schemas, as in a workflow."""

import functools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic_core import InitErrorDetails, PydanticCustomError, core_schema

from casework.core.model import json_text, limits
from casework.core.model.fields import Schema
from casework.core.model.schemas import Place, SchemaFault, checker_for
from casework.core.model.text import suggest

NAME = r"[^\W\d][\w-]{0,63}"
NAME_ADVICE = "Use up to 64 letters, digits, `_` or `-`, and begin with a letter."

_KEYWORDS = frozenset(
    """type title description default examples enum const format pattern minLength maxLength minimum maximum
    exclusiveMinimum exclusiveMaximum multipleOf items prefixItems contains minContains maxContains minItems
    maxItems uniqueItems properties required additionalProperties patternProperties propertyNames
    minProperties maxProperties dependentRequired dependentSchemas anyOf oneOf allOf not if then else
    unevaluatedItems unevaluatedProperties deprecated readOnly writeOnly contentMediaType contentEncoding
    $comment $ref""".split()  # noqa: SIM905
)

_FILE_PARTS = {"file_id": "string", "name": "string", "media_type": "string", "size": "integer"}
FILE = {
    "type": "object",
    "format": "file",
    "properties": {name: {"type": kind} for name, kind in _FILE_PARTS.items()},
    "required": list(_FILE_PARTS),
    "additionalProperties": False,
}


def spelt_out(schema: Any) -> Any:
    """Return a field's schema with the schema of an uploaded file in place of each `type: file`."""
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "file":
        return schema | FILE
    inner = {"items": spelt_out(schema["items"])} if "items" in schema else {}
    if isinstance(properties := schema.get("properties"), dict):
        inner["properties"] = {name: spelt_out(it) for name, it in properties.items()}
    return schema | inner


class _Described:
    """Has Pydantic check and describe a field by a JSON Schema."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._checker = schema, checker_for(schema)

    def __get_pydantic_core_schema__(self, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(self._check, core_schema.any_schema())

    def __get_pydantic_json_schema__(self, *_: object) -> Schema:
        return dict(self._schema)

    def _check(self, value: Any) -> Any:
        left_out = value is None and self._schema.get("default", ...) is None
        if not left_out and (faults := self._checker.faults(value)):
            raise _for_pydantic(faults)
        return value


def faults_in_fields(fields: Mapping[str, Any]) -> Iterator[tuple[Place, str]]:
    """Yield whatever keeps these schemas from being the fields of a form."""
    if len(fields) > limits.FORM_FIELDS:
        yield (), f"A form has at most {limits.FORM_FIELDS:,} fields. Use a list."
        return
    for name, schema in fields.items():
        if not re.fullmatch(NAME, name):
            yield (name,), f"{name!r} cannot be a field's name. {NAME_ADVICE}"
        elif not isinstance(schema, dict):
            yield (name,), "A field is a JSON Schema, such as {type: string}."
        else:
            yield from (((name, *place), why) for place, why in _faults_in_field(spelt_out(schema)))


def _faults_in_field(schema: Schema) -> Iterator[tuple[Place, str]]:
    if unknown := list(_unknown_keywords(schema, ())):
        yield from unknown
    elif isinstance(schema.get("required"), bool):
        yield (
            ("required",),
            "A field is required unless it has a default. Leave this out, or write `default: null`.",
        )
    elif '"format":"password"' in (written := json_text.dump(schema)):
        yield (), "A form is kept and shown, so it cannot take a password. Use a secret."
    elif '"$ref":' in written:
        yield (), "A field cannot have a $ref. Write it out, or use a YAML anchor."
    else:
        try:
            checker = checker_for(schema)
        except SchemaFault as error:
            yield error.place, str(error)
        else:
            if schema.get("default") is not None:
                yield from ((("default", *at), why) for at, why in checker.faults(schema["default"]))


def _unknown_keywords(schema: Any, place: Place) -> Iterator[tuple[Place, str]]:
    """Yield the keywords that JSON Schema does not have.

    It would pass over a misspelt one, and so check nothing.
    """
    for keyword, part in schema.items() if isinstance(schema, dict) else ():
        if keyword not in _KEYWORDS and not keyword.startswith("x-"):
            yield (*place, keyword), f"There is no key {keyword!r}. {suggest(keyword, _KEYWORDS)}"
        elif keyword == "items":
            yield from _unknown_keywords(part, (*place, keyword))
        elif keyword == "properties" and isinstance(part, dict):
            for name, inner in part.items():
                yield from _unknown_keywords(inner, (*place, keyword, name))


def check_fields(fields: dict[str, Schema]) -> dict[str, Schema]:
    if faults := list(faults_in_fields(fields)):
        raise _for_pydantic(faults)
    return fields


def _for_pydantic(faults: list[tuple[Place, str]]) -> ValidationError:
    details = [
        InitErrorDetails(type=PydanticCustomError("schema", "{why}", {"why": why}), loc=at, input=None)
        for at, why in faults
    ]
    return ValidationError.from_exception_data("", details)


def model_of(fields: Mapping[str, Schema]) -> type[BaseModel]:
    """Make a form with these fields, each of which is required unless it has a default.

    Read it with `values_of`.
    """
    return _model(json_text.dump(fields))


def values_of(filled: BaseModel) -> dict[str, Any]:
    return {str(it.alias): getattr(filled, name) for name, it in type(filled).model_fields.items()}


def attribute_for(name: str) -> str:
    """Return what the field `name` of such a form is called in Python, where it must not hide a method."""
    return f"field_{name}" if hasattr(BaseModel, name) or name.startswith(("_", "model_", "field_")) else name


@functools.lru_cache(maxsize=512)
def _model(written: str) -> type[BaseModel]:
    fields: dict[str, Any] = {
        attribute_for(name): (
            Annotated[Any, _Described(spelt_out(schema)), Field(alias=name)],
            schema.get("default", ...),
        )
        for name, schema in json.loads(written).items()
    }
    return create_model("Form", __config__=ConfigDict(extra="forbid"), **fields)
