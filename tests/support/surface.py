"""The public names, commands and routes, as one fact to a line. Run it to add new facts to the snapshot.

A thing `offers` what programs may rely on, and `needs` what they must give it.
"""

import inspect
import json
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

from pydantic import BaseModel
from typer.main import get_command

from casework.app.web import create_app
from casework.cli.commands import app

SNAPSHOT = Path(__file__).parents[1] / "release/surface.txt"
MODULES = ("casework", "casework.testing", "casework.pydantic_ai", "casework.client")
_HANDED_OUT = "Case CaseResult Job Mission Outcome Resource StartedCase Step View"
"""Programs get these and never make them."""
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")


def recorded():
    return {tuple(line.split("\t")) for line in SNAPSHOT.read_text().splitlines()}


def current():
    document = create_app(Mock(default_mission_id="", url="")).openapi()
    return {*of_python(), *of_command("casework", get_command(app)), *of_api(document)}


def breaks(old, new):
    """What is no longer offered, and what an old thing needs now that it did not."""
    things = {thing for thing, *_ in old}
    gone = (fact for fact in old - new if fact[1] == "offers")
    return sorted([*gone, *(fact for fact in new - old if fact[1] == "needs" and fact[0] in things)])


def of_python():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield module.__name__, "offers", name
            thing, it = f"{module.__name__}.{name}", getattr(module, name)
            if inspect.isclass(it):
                yield from of_class(thing, it)
            elif inspect.isfunction(it):
                yield from of_function(f"{thing}()", it)


def of_class(thing, cls):
    ours = [it for it in cls.__mro__ if it.__module__.startswith("casework")]
    bases = (it.__name__ for it in cls.__mro__[1:] if issubclass(it, Exception))
    yield from ((thing, "offers", f"the base {it}") for it in bases)
    names = {name for it in ours for name in (*vars(it), *inspect.get_annotations(it))}
    for name in names - set(dir(BaseModel) if issubclass(cls, BaseModel) else ()):
        if not name.startswith("_"):
            yield thing, "offers", name
        is_public = cls.__name__ not in _HANDED_OUT.split() if name == "__init__" else name[0] != "_"
        if is_public and inspect.isfunction(member := getattr(cls, name, None)):
            yield from of_function(f"{thing}.{name}()", member)


def of_function(thing, function):
    yield thing, "offers", "to be awaited" if inspect.iscoroutinefunction(function) else "to be called"
    for place, it in enumerate(inspect.signature(function).parameters.values()):
        if it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            yield thing, "offers", f"any {it.kind.description}"
        elif it.name != "self":
            if it.kind != it.POSITIONAL_ONLY:
                yield thing, "offers", f"{it.name}="
            if it.kind != it.KEYWORD_ONLY:
                yield thing, "offers", f"{it.name} in place {place}"
            if it.default is it.empty:
                yield thing, "needs", it.name
            elif isinstance(it.default, int | float | str):
                yield thing, "offers", f"{it.name} as {it.default!r} by default"


def of_command(thing, command):
    yield thing, "offers", "to be run"
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    for it in command.params:
        names = [f"{it.name} in place {arguments.index(it)}"] if it in arguments else it.opts
        yield from ((thing, "offers", name) for name in names)
        if it.required:
            yield thing, "needs", names[0]
    for name, inner in getattr(command, "commands", {}).items():
        yield from of_command(f"{thing} {name}", inner)


def of_schema(thing, schema, is_sent, named):
    """`named` is told of each component that it refers to."""
    if name := schema.get("$ref", "").rpartition("/")[2]:
        yield thing, "offers", name
        named.append((name, is_sent))
    kinds = schema.get("enum") or (
        [schema["type"]] if "type" in schema and "properties" not in schema else []
    )
    yield from ((thing, "offers", str(it)) for it in kinds)
    yield from (
        (thing, "needs", f"{it} {json.dumps(schema[it])}") for it in _BOUNDS if is_sent and it in schema
    )
    yield from (
        (thing, "needs" if is_sent else "offers", f"always {it}") for it in schema.get("required", ())
    )
    for inner in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from of_schema(thing, inner, is_sent, named)
    if "items" in schema:
        yield from of_schema(f"{thing}[]", schema["items"], is_sent, named)
    for name, inner in schema.get("properties", {}).items():
        yield thing, "offers", f".{name}"
        yield from of_schema(f"{thing}.{name}", inner, is_sent, named)


def of_route(route, operation, named):
    for it in (it for it in operation.get("parameters", ()) if it["in"] != "path"):
        yield route, "needs" if it["required"] else "offers", it["name"]
        yield from of_schema(f"{route} {it['name']}", it["schema"], True, named)
    if (body := operation.get("requestBody", {})).get("required"):
        yield route, "needs", "a body"
    for it in body.get("content", {}).values():
        yield from of_schema(f"{route} body", it.get("schema", {}), True, named)
    for status, answer in operation["responses"].items():
        if status != "default":
            yield route, "offers", status
            for it in answer.get("content", {}).values():
                yield from of_schema(f"{route} {status}", it.get("schema", {}), False, named)


def of_api(document):
    named = []
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield from of_route(f"{method.upper()} {path}", operation, named)
    for place, (name, is_sent) in enumerate(named):  # it grows meanwhile
        if (name, is_sent) not in named[:place]:
            yield from of_schema(name, document["components"]["schemas"][name], is_sent, named)


if __name__ == "__main__":
    now = current()
    if broken := breaks(recorded(), now):
        raise SystemExit("\n".join(["This would break programs:", *map(" ".join, broken)]))
    SNAPSHOT.write_text("".join("\t".join(fact) + "\n" for fact in sorted(now)))
