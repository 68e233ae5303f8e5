"""The fields of a form as agents outside Casework describe them, and the JSON Schema that they come to."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from casework.model import limits
from casework.model.fields import Schema
from casework.model.records import Line
from casework.model.schemas import checker_for
from casework.model.text import clean, clean_title

TheirId = Annotated[Line, BeforeValidator(lambda it: str(it) if type(it) is int else it)]
Caption = Annotated[str, BeforeValidator(lambda it: "" if it is None else clean_title(it))]
Prose = Annotated[
    str, BeforeValidator(lambda it: it or ""), AfterValidator(lambda it: clean(it, limits.ERROR_CHARS))
]

_LONG_TEXT = {"type": "string", "format": "long-text"}
_TYPES: dict[str, Schema] = {
    name: schema
    for names, schema in {
        "number float decimal": {"type": "number"},
        "integer int": {"type": "integer"},
        "boolean bool checkbox": {"type": "boolean"},
        "text textarea markdown": _LONG_TEXT,
        "date": {"type": "string", "format": "date"},
        "datetime": {"type": "string", "format": "date-time"},
        "array": {"type": "array"},
        "object": {"type": "object"},
        "json": {},
    }.items()
    for name in names.split()
}
_SEVERAL = ("array", "multiselect", "multi_select")


class Theirs(BaseModel):
    """What another program sent. Fields that we do not know are passed over."""

    model_config = ConfigDict(defer_build=True)


class Choice(Theirs):
    value: str | int | float | bool
    label: Caption = ""


class ChoicesFrom(Theirs):
    resource: TheirId
    value_field: str = "id"
    label_field: str | None = None


class FieldSpec(Theirs):
    id: TheirId
    label: Caption = ""
    description: Prose = ""
    type: Caption = Field(default="string", description="One that is not known is taken as `string`.")
    required: bool = False
    default: Any = None
    multiline: bool = False
    read_only: bool = False
    multiple: bool = False
    options: list[
        Annotated[Choice, BeforeValidator(lambda it: it if isinstance(it, dict | Choice) else {"value": it})]
    ] = Field(default=[], max_length=limits.DATASET_ROWS)
    options_source: ChoicesFrom | None = None


FieldSpecs = Annotated[list[FieldSpec], Field(max_length=limits.FORM_FIELDS)]


def schema_of(fields: Iterable[FieldSpec]) -> Schema:
    to_fill = {field.id: field for field in fields if not field.read_only}
    return {
        "type": "object",
        "properties": {name: _schema_of(field) for name, field in to_fill.items()},
        "required": [name for name, field in to_fill.items() if field.required],
    }


def _schema_of(field: FieldSpec) -> Schema:
    schema = _TYPES.get(field.type.lower(), _LONG_TEXT if field.multiline else {"type": "string"})
    if labels := {it.value: it.label or str(it.value) for it in field.options}:
        schema, several = {"enum": list(labels)}, field.multiple or field.type.lower() in _SEVERAL
        schema = {"type": "array", "items": schema} if several else schema
        schema["x-labels"] = {str(value): text for value, text in labels.items()}
    fits = field.default is not None and not checker_for(schema).faults(field.default)
    about = {"title": field.label, "description": field.description}
    return schema | {k: v for k, v in about.items() if v} | ({"default": field.default} if fits else {})
