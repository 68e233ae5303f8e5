"""A form's JSON Schema as fields to fill in: in the browser, in the terminal, or from a table."""

from dataclasses import dataclass, field
from typing import Any, Literal

from casework.core.model.text import label

Kind = Literal[
    "text",
    "long_text",
    "document",
    "secret",
    "file",
    "files",
    "number",
    "integer",
    "boolean",
    "date",
    "datetime",
    "choice",
    "choices",
    "lines",
    "rows",
    "group",
    "json",
]
Schema = dict[str, Any]

_DEEPEST_GROUP = 4
_SCALARS: dict[str, Kind] = {"string": "text", "number": "number", "integer": "integer", "boolean": "boolean"}
_FORMATS: dict[str, Kind] = {
    "date": "date",
    "date-time": "datetime",
    "long-text": "long_text",
    "document": "document",
    "password": "secret",
}
TEXTS = ("text", "long_text", "document", "secret")


@dataclass
class Field:
    name: str
    path: str
    """The path is dotted, as in a validation error."""
    label: str
    kind: Kind
    schema: Schema
    required: bool
    nullable: bool
    choices: list[Any] = field(default_factory=list)
    children: list["Field"] = field(default_factory=list)
    """These are the fields of a group, the columns of rows, or the one field that describes each of some
    lines.
    """

    @property
    def help(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def default(self) -> Any:
        return self.schema.get("default")


def form_of(schema: Schema) -> Field:
    """Return the whole form: a group, or for a schema without named fields, one JSON field."""
    return _field("", "", schema, schema.get("$defs", {}), True, 0)


def document_field(schema: Schema) -> Field | None:
    """Return the field in which a person edits the document under review."""
    return next((field for field in form_of(schema).children if field.kind == "document"), None)


def _field(name: str, path: str, written: Schema, definitions: Schema, required: bool, depth: int) -> Field:
    schema, nullable = _plain(written, definitions)
    title = written.get("title", "")
    shown = label(name) if title in ("", name.replace("_", " ").title()) else title
    made = Field(name, path, shown, "json", schema, required, nullable)
    kind = schema.get("type")
    if "enum" in schema or "const" in schema:
        made.kind, made.choices = "choice", schema.get("enum") or [schema.get("const")]
    elif isinstance(kind, str) and kind in _SCALARS:
        made.kind = _FORMATS.get(schema.get("format", ""), _SCALARS[kind])
    elif schema.get("format") == "file":
        made.kind = "file"
    elif depth > _DEEPEST_GROUP:
        pass
    elif "properties" in schema:
        made.kind = "group"
        made.children = [
            _field(
                key,
                f"{path}.{key}".removeprefix("."),
                part,
                definitions,
                key in schema.get("required", ()),
                depth + 1,
            )
            for key, part in schema["properties"].items()
        ]
        if nullable or schema.get("x-optional"):
            made.nullable = True
            _start_blank(made)
    elif kind == "array" and isinstance(schema.get("items"), dict):
        _as_list(made, _field(name, "", schema["items"], definitions, True, depth + 1))
    return made


def _start_blank(group: Field) -> None:
    """Show an optional group's defaults as hints, so that a group with nothing in it can stand for None."""
    for child in group.children:
        hint = "" if child.default in (None, "", [], {}) else f" By default: {child.default}."
        child.schema = {name: it for name, it in child.schema.items() if name != "default"}
        child.schema |= {"description": f"{child.help}{hint}".strip(), "x-may-be-blank": True}
        if child.kind == "group":
            _start_blank(child)


def _as_list(made: Field, item: Field) -> None:
    if item.kind == "choice":
        made.kind, made.choices = "choices", item.choices
    elif item.kind == "file":
        made.kind = "files"
    elif item.kind == "group" or item.schema.get("type") == "object":
        made.kind, made.children = "rows", item.children
    elif item.kind not in ("json", "lines", "rows", "choices", "files"):
        made.kind, made.children = "lines", [item]


def _plain(schema: Schema, definitions: Schema) -> tuple[Schema, bool]:
    """Follow a reference, and take "or null" apart from the type."""
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    nullable = len(options) < len(schema.get("anyOf", ()))
    if [option.get("type") for option in options] == ["number", "string"]:
        # This is how Pydantic describes a Decimal.
        schema = options[0] | schema | {"format": "decimal"}
    elif len(options) == 1:
        schema = options[0] | schema
    if "$ref" in schema:
        schema = definitions.get(schema["$ref"].rpartition("/")[2], {}) | schema
    return schema, nullable
