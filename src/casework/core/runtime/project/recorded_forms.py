"""Check values against a form that a waiting step recorded, perhaps under older code."""

import contextlib
import json
from typing import Any

from pydantic import BaseModel

from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid
from casework.core.model.schemas import checker_for
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.values.classes import find_class
from casework.core.runtime.values.forms import form_for

_EMPTY: tuple[Any, ...] = (None, "", [])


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


def changed_fields(
    registry: AgentRegistry, form_name: str, schema: dict[str, Any], initial: dict[str, Any], answer: str
) -> list[str]:
    """Return the fields in which an answer differs from the form's initial values.

    Two ways of writing one value, such as 120.5 and "120.50" for a `Decimal`, do not differ.
    """
    model, values = find_class(form_name, BaseModel, registry.modules), json.loads(answer)

    def has_changed(name: str, usual: Any) -> bool:
        before, after = initial.get(name, usual), values.get(name, usual)
        if before == after or (before in _EMPTY and after in _EMPTY):
            return False
        with contextlib.suppress(Invalid):
            if model is not None:
                form = form_for(model)
                return bool(form.load("", json_text.dump(values | {name: before})) != form.load("", answer))
        return True

    return [name for name, it in schema.get("properties", {}).items() if has_changed(name, it.get("default"))]
