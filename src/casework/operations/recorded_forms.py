"""Checking values against a form that a waiting step recorded, perhaps under older code."""

from typing import Any

from pydantic import BaseModel

from casework.model import json_text, limits
from casework.model.errors import FieldError, Invalid
from casework.runtime.classes import find_class
from casework.runtime.forms import form_for
from casework.runtime.roster import Roster


def accept(roster: Roster, subject: str, form_name: str, schema: dict[str, Any], values: Any) -> str:
    """The JSON to store. The form's own validators are used if the code still has the form."""
    model = find_class(form_name, BaseModel, roster.modules) if form_name else None
    if model is not None and form_for(model).schema == schema:
        stored = form_for(model).accept(subject, values)
    elif schema and (faults := _schema_faults(schema, values)):
        raise Invalid.listing(f"{subject} is not valid", faults)
    else:
        stored = json_text.dump(values)
    limits.check_size(subject, len(stored.encode()), limits.VALUE_BYTES, "Send less.")
    return stored


def _schema_faults(schema: dict[str, Any], values: Any) -> list[FieldError]:
    from jsonschema import Draft202012Validator as Validator  # slow to import, and seldom needed

    faults: dict[FieldError, None] = {}
    for error in Validator(schema, format_checker=Validator.FORMAT_CHECKER).iter_errors(values):
        place = [str(part) for part in error.absolute_path]
        if error.validator == "required":
            missing = (name for name in error.validator_value if name not in error.instance)
            faults |= {FieldError(".".join([*place, name]), "Field required"): None for name in missing}
        else:
            faults[FieldError(".".join(place), error.message[-300:])] = None
    return list(faults)
