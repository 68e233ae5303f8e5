"""Check values against a form that a waiting step recorded, perhaps under older code."""

from typing import Any

from pydantic import BaseModel

from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid
from casework.core.model.schemas import checker_for
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.values.classes import find_class
from casework.core.runtime.values.forms import form_for


def accept(registry: AgentRegistry, subject: str, form_name: str, schema: dict[str, Any], values: Any) -> str:
    """Check the values, and return the JSON to store.

    The form's own validators are used if the code still has the form.
    """
    model = find_class(form_name, BaseModel, registry.modules) if form_name else None
    if model is not None and form_for(model).schema == schema:
        stored = form_for(model).accept(subject, values)
    elif schema and (faults := checker_for(schema).faults(values)):
        raise Invalid.at(f"{subject} is not valid", faults)
    else:
        stored = json_text.dump(values)
    limits.check_size(subject, len(stored.encode()), limits.VALUE_BYTES, "Send less.")
    return stored
