"""The JSON Schema of a workflow file, for editors. It knows the arguments of the catalog's tools."""

from typing import Any

from casework.core.model.fields import Schema
from casework.kinds.workflows.language.format import File
from casework.tools.catalog import Catalog

_EXPRESSION = {"type": "string", "pattern": r"\$\{\{"}


def json_schema(catalog: Catalog) -> Schema:
    schema = File.model_json_schema()
    step = schema["$defs"]["Step"]
    step["properties"]["uses"] = {"description": "A tool of the catalog.", "enum": sorted(catalog.tools)}
    step["oneOf"] = [{"required": [kind]} for kind in ("uses", "steps", "parallel", "end")]
    step["allOf"] = [
        {
            "if": {"properties": {"uses": {"const": name}}, "required": ["uses"]},
            "then": {"properties": {"with": {"description": tool.description} | _loosened(tool.arguments)}},
        }
        for name, tool in catalog.tools.items()
    ]
    undo = schema["$defs"]["Undo"]
    undo["properties"]["uses"], undo["allOf"] = step["properties"]["uses"], step["allOf"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Casework workflow"}


def _loosened(arguments: Schema) -> Schema:
    """Loosen the schema of a tool's arguments.

    Any part may be an expression, so the inside of a list or a mapping is left open.
    """
    kept = {key: arguments[key] for key in ("required", "additionalProperties") if key in arguments}
    return kept | {
        "properties": {name: _argument(it) for name, it in arguments.get("properties", {}).items()}
    }


def _argument(schema: Any) -> Schema:
    schema = schema if isinstance(schema, dict) else {}
    outline = {key: schema[key] for key in ("type", "enum") if key in schema}
    about = {key: schema[key] for key in ("description", "default") if key in schema}
    return about | ({"anyOf": [outline, _EXPRESSION]} if outline else {})
