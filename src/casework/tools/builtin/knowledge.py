"""The tool that searches a mission's knowledge."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from casework.core.model import limits
from casework.core.model.fields import Schema
from casework.core.runtime.api.knowledge import Knowledge, Passage
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options, Values

if TYPE_CHECKING:
    from casework.core.runtime.execution.passes import Pass


class _Query(Arguments):
    query: str
    limit: Annotated[int, Field(ge=1, le=limits.PASSAGES_FOUND)] = 5


class Search(BuiltIn, FunctionTool):
    """Search the mission's own documents, and give the best passages.

    To cite one in a chat, write a link: [its name](/passages/ITS_PASSAGE_ID).
    """

    name, takes, defaults = "knowledge.search", _Query, Options(retries=2, estimate=0)

    def result(self, given: Values) -> Schema:
        return {"type": "array", "items": Passage.model_json_schema()}

    async def call(self, run: "Pass", accepted: _Query) -> list[Values]:
        found = await run.ledger.extensions.one(Knowledge).search(run, accepted.query, accepted.limit)
        return [it.model_dump() for it in found]
