"""The fields of a form as agents outside Casework describe them, and the JSON Schema that they come to."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt
from pydantic.alias_generators import to_camel

from casework.core.model import limits
from casework.core.model.fields import Schema
from casework.core.model.records import Line
from casework.core.model.schemas import checker_for, usable_part
from casework.core.model.text import clean, clean_title, label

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
_BOUNDS = {"min": "minimum", "max": "maximum"}
_SEVERAL = ("array", "multiselect", "multi_select")


class ContractModel(BaseModel):
    """What another program sent. Fields that we do not know are passed over."""

    model_config = ConfigDict(defer_build=True)


class Choice(ContractModel):
    value: str | int | float | bool
    label: Caption = ""


class ChoicesFrom(ContractModel):
    resource: TheirId
    value_field: str = "id"
    label_field: str | None = None


class Validation(ContractModel):
    min_length: NonNegativeInt | None = None
    max_length: NonNegativeInt | None = None
    pattern: str | None = None
    min: int | float | None = None
    max: int | float | None = None
    min_items: NonNegativeInt | None = None
    max_items: NonNegativeInt | None = None

    def as_schema(self) -> Schema:
        rules = self.model_dump(exclude_none=True).items()
        return usable_part({_BOUNDS.get(name) or to_camel(name): value for name, value in rules})


class Dependency(ContractModel, populate_by_name=True):
    """The field counts only while another one has one of these values."""

    field: TheirId
    values: list[Any] = Field(default=[], alias="in")


class FieldSpec(ContractModel):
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
    item_fields: Annotated[list["FieldSpec"], Field(max_length=limits.FORM_FIELDS)] | None = None
    """A field of the type `list` has these fields in each item."""
    validation: Validation | None = None
    depends_on: Dependency | None = None


FieldSpecs = Annotated[list[FieldSpec], Field(max_length=limits.FORM_FIELDS)]


def schema_of(fields: Iterable[FieldSpec]) -> Schema:
    to_fill = {field.id: field for field in fields if not field.read_only}
    return {
        "type": "object",
        "properties": {name: _schema_of(field) for name, field in to_fill.items()},
        "required": [name for name, field in to_fill.items() if field.required and not field.depends_on],
    }


def _schema_of(field: FieldSpec) -> Schema:
    schema = _TYPES.get(field.type.lower(), _LONG_TEXT if field.multiline else {"type": "string"})
    if labels := {it.value: it.label or str(it.value) for it in field.options}:
        schema, several = {"enum": list(labels)}, field.multiple or field.type.lower() in _SEVERAL
        schema = {"type": "array", "items": schema} if several else schema
        schema["x-labels"] = {str(value): text for value, text in labels.items()}
    elif field.item_fields:
        schema = {"type": "array", "items": schema_of(field.item_fields)}
    schema = schema | (field.validation.as_schema() if field.validation else {})
    description = field.description
    if needs := field.depends_on:
        description += f" Only if {label(needs.field)} is {' or '.join(map(str, needs.values))}."
    fits = field.default is not None and not checker_for(schema).faults(field.default)
    texts = {"title": field.label, "description": description.strip()}
    return schema | {k: v for k, v in texts.items() if v} | ({"default": field.default} if fits else {})
