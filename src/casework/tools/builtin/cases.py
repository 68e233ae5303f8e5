"""The tools that act on the case itself."""

from typing import Annotated, Any

from pydantic import Field

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.tools.tool import Arguments, BuiltIn, ToolUse, Values


class _Claim(Arguments):
    key: Annotated[str, Field(min_length=1, max_length=limits.KEY_CHARS, coerce_numbers_to_str=True)]
    """What only one case may have, such as an invoice's supplier and number."""


class Claim(BuiltIn):
    """Give true in the one case of the mission that asks for a key first, and false in every other."""

    name, takes = "data.claim", _Claim

    def result(self, given: Values) -> Schema:
        return {"type": "boolean"}

    async def perform(self, use: ToolUse) -> bool:
        return await use.case.claim(self.accept(use.arguments).key, step_key=use.key)

    def as_real(self, accepted: _Claim, mocked: Any) -> bool:
        if not isinstance(mocked, bool):
            raise Invalid("Its result is true or false.")
        return mocked


class _Update(Arguments):
    title: str | None = None
    metadata: Values | None = None
    """These labels are set, and the others stay."""


class UpdateCase(BuiltIn):
    """Give the case another title, or set some of its metadata."""

    name, takes, outside = "data.update_case", _Update, False

    def result(self, given: Values) -> Schema:
        return {"type": "null"}

    async def perform(self, use: ToolUse) -> None:
        await use.case.update(**dict(self.accept(use.arguments)), key=use.key)

    async def simulate(self, accepted: _Update) -> None:
        return None
