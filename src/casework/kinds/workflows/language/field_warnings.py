"""Find the `format` of a form's field that a workflow accepts and cannot honour.

These are warnings and not faults, since published workflows have them and must go on running.
"""

from collections.abc import Iterator
from typing import Any

from casework.core.model.schema_forms import FILE
from casework.core.model.schemas import Place
from casework.core.model.text import suggest
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Fault

_FORMATS = frozenset(
    """long-text document decimal date date-time time duration email idn-email hostname idn-hostname ipv4 ipv6
    uri uri-reference iri iri-reference uri-template uuid json-pointer relative-json-pointer regex
    password""".split()  # noqa: SIM905
)
_NO_FILES = "`format: file` does not give a workflow the content of a file. Write `type: file`."


def warnings_of(workflow: Workflow) -> list[Fault]:
    forms: dict[Place, Any] = {("inputs",): workflow.inputs}
    forms |= {("resources", name, "fields"): it.fields for name, it in workflow.resources.items()}
    forms |= {
        (*it.place, "with", "fields"): it.written.arguments.get("fields") for it in workflow.by_id.values()
    }
    return [
        workflow.document.fault(at, message)
        for place, fields in forms.items()
        for at, message in _in_fields(fields, place)
    ]


def _in_fields(fields: Any, place: Place) -> Iterator[tuple[Place, str]]:
    for name, schema in fields.items() if isinstance(fields, dict) else ():
        yield from _in_schema(schema, (*place, name))


def _in_schema(schema: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if not isinstance(schema, dict) or schema.get("properties") == FILE["properties"]:
        return
    if (name := schema.get("format")) == "file":
        yield (*place, "format"), _NO_FILES
    elif isinstance(name, str) and name not in _FORMATS:
        yield (
            (*place, "format"),
            f"There is no format {name!r}, so it checks nothing. {suggest(name, _FORMATS)}",
        )
    yield from _in_schema(schema.get("items"), (*place, "items"))
    yield from _in_fields(schema.get("properties"), (*place, "properties"))
