"""Keep the open objects of a JSON schema open.

An object is open if it may have keys that the schema does not name, as a `dict` does. Providers' strict modes
close every object, and a model can then only answer such an object with `{}`.
"""

import copy
from collections.abc import Iterator
from typing import Any

from casework.core.model import json_text

Schema = dict[str, Any]

_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_NESTED_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def explicitly_open(schema: Schema) -> Schema:
    """Return a copy in which each object that names no keys says that it takes any."""
    schema = copy.deepcopy(schema)
    for part in _parts(schema):
        if _is_object(part) and "properties" not in part:
            part.setdefault("additionalProperties", True)
    return schema


def has_open_object(schema: Schema) -> bool:
    return any(part.get("additionalProperties", False) is not False for part in _parts(schema))


def as_one_object(schema: Schema) -> Schema:
    """Return a tool's parameters without a top-level `anyOf`, `oneOf` or `allOf`, which providers reject.

    The result has the keys of all branches, and its description keeps the branches for the model to read.
    """
    branches = {name: schema[name] for name in ("anyOf", "oneOf", "allOf") if name in schema}
    if not branches:
        return schema
    merged = {name: value for name, value in schema.items() if name not in branches}
    choices: dict[str, list[Any]] = {}
    required = list(schema.get("required", ()))
    for kind, listed in branches.items():
        for branch in (_resolved(schema, it) for it in listed):
            for name, part in branch.get("properties", {}).items():
                if part not in choices.setdefault(name, []):
                    choices[name].append(part)
            required += branch.get("required", ()) if kind == "allOf" else ()
    properties = {name: parts[0] if len(parts) == 1 else {"anyOf": parts} for name, parts in choices.items()}
    rule = f"The arguments must also match {json_text.dump(branches)}."
    return merged | {
        "type": "object",
        "properties": properties | schema.get("properties", {}),
        "required": list(dict.fromkeys(required)),
        "description": f"{schema.get('description', '')} {rule}".strip(),
    }


def _resolved(root: Schema, branch: Any) -> Schema:
    if not isinstance(branch, dict):
        return {}
    section, _, name = branch.get("$ref", "").removeprefix("#/").partition("/")
    found: Schema = root.get(section, {}).get(name, branch)
    return found


def _is_object(schema: Schema) -> bool:
    kind = schema.get("type")
    return kind == "object" or (isinstance(kind, list) and "object" in kind)


def _parts(schema: Any) -> Iterator[Schema]:
    """Yield a schema and every schema within it."""
    if isinstance(schema, list):
        for item in schema:
            yield from _parts(item)
    elif isinstance(schema, dict):
        yield schema
        for name in _NAMED_SCHEMAS:
            yield from _parts(list(schema.get(name, {}).values()))
        for name in _NESTED_SCHEMAS:
            yield from _parts(schema.get(name))
