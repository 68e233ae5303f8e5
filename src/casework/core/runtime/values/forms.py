"""Forms: the Pydantic models that people fill in, to launch a job or to answer a question."""

import contextlib
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from casework.core.model import json_text, limits
from casework.core.model.errors import AgentError, Invalid

M = TypeVar("M", bound=BaseModel)


class Form:
    """Checks values against a model.

    What was sent is what is stored, so a validator that changes a value does so once in each pass.
    """

    def __init__(self, model: Any, *, may_hold_secrets: bool = False) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(model)
            self.schema = self._adapter.json_schema()
        except PydanticUserError as error:
            raise AgentError(f"{model!r} cannot be drawn as a form: {error.message}") from None
        if holds_secret(self.schema) and not may_hold_secrets:
            raise AgentError(f"{model!r} has a secret, and forms are kept and shown. Put it in the settings.")

    @cached_property
    def schema_json(self) -> str:
        return json_text.dump(self.schema)

    def accept(self, subject: str, values: Any) -> str:
        """Check values from a person or from code, and give the JSON to store."""
        try:
            values = to_jsonable_python(values, by_alias=True, inf_nan_mode="constants")
        except ValueError as error:
            raise Invalid(f"{subject} has no JSON form: {error}.") from None
        text = json_text.dump(values)
        filled = self.load(subject, text)
        # A default is stored too, so that one such as "now" is the same in every pass.
        if isinstance(filled, BaseModel) and isinstance(values, dict) and (defaults := _defaults(filled)):
            with contextlib.suppress(Invalid):
                complete = json_text.dump(values | defaults)
                if self.load(subject, complete) == filled:
                    return complete
        return text

    def load(self, subject: str, text: str) -> Any:
        try:
            return self._adapter.validate_json(text)
        except ValidationError as error:
            raise Invalid.from_pydantic(f"{subject} is not valid", error.errors()) from None


def checked(model: type[M], values: Any) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise Invalid.from_pydantic("The form is not valid", error.errors()) from None


def check_input(subject: str, stored: str) -> str:
    """Return a job's input, or raise `TooLarge` if it is over the limit."""
    limits.check_size(subject, len(stored.encode()), limits.INPUT_BYTES, "Split the work into several jobs.")
    return stored


def holds_secret(schema: object) -> bool:
    return '"format":"password"' in json_text.dump(schema)


def _defaults(filled: BaseModel) -> dict[str, Any]:
    unset = set(type(filled).model_fields) - filled.model_fields_set
    return filled.model_dump(mode="json", by_alias=True, include=unset, exclude_none=True, warnings=False)


form_for = lru_cache(maxsize=512)(Form)
