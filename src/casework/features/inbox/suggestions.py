"""Compare what an agent suggested with what a person answered.

An agent suggests the `initial` values of a form, and the text of a document that can be edited.
"""

import json
from typing import Any

from casework.core.model.fields import Schema, document_field
from casework.core.runtime.project import recorded_forms
from casework.core.runtime.project.registry import AgentRegistry


def suggested_fields(schema: Schema, initial: dict[str, Any] | None, has_document: bool) -> list[str]:
    """Return the fields that the agent is judged by.

    With `initial`, leaving an optional field blank is a suggestion too. A required field that it lacks is
    the person's own to fill in.
    """
    editor = document_field(schema) if has_document else None
    return [
        name
        for name in schema.get("properties", {})
        if (editor and name == editor.name)
        or (initial is not None and (name in initial or name not in schema.get("required", ())))
    ]


def corrected_fields(
    registry: AgentRegistry,
    form_name: str,
    schema: Schema,
    initial: dict[str, Any] | None,
    document: str | None,
    answer: str,
) -> list[str] | None:
    """Return the suggested fields that the answer has changed, or None if nothing was suggested.

    `document` is the text that the form's editor began with.
    """
    if not (fields := suggested_fields(schema, initial, document is not None)):
        return None
    suggestion, editor = dict(initial or {}), document_field(schema)
    if editor and document is not None:
        suggestion.setdefault(editor.name, document)
        given = json.loads(answer).get(editor.name)
        # A browser sends a text back with line ends of its own.
        if isinstance(given, str) and given.splitlines() == str(suggestion[editor.name]).splitlines():
            suggestion[editor.name] = given
    changed = recorded_forms.changed_fields(registry, form_name, schema, suggestion, answer)
    return [it for it in changed if it in fields]
