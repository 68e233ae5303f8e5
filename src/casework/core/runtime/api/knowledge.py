"""Define a passage of a mission's knowledge, a citation of one, and the extension point that finds them."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

if TYPE_CHECKING:
    from casework.core.runtime.execution.passes import Pass


class Passage(BaseModel):
    """A part of a document, as a search found it."""

    passage_id: str = ""
    name: str = Field(description="The document's name.")
    page: int | None = None
    heading: str = ""
    text: str
    score: float = Field(default=0, description="Higher is better. It compares only within one search.")

    @property
    def place(self) -> str:
        return ", ".join(filter(None, [self.name, self.heading, f"page {self.page}" if self.page else ""]))


class Citation(BaseModel):
    """The source of a statement."""

    source: int = Field(description="The number of the source.")
    quote: str = Field(description="A few words of it that show the statement, copied exactly.")
    # Casework fills these in, so a model is not told of them.
    passage_id: SkipJsonSchema[str] = ""
    name: SkipJsonSchema[str] = ""
    page: SkipJsonSchema[int | None] = None


class Knowledge(ABC):
    @abstractmethod
    async def search(self, run: "Pass", query: str, limit: int) -> list[Passage]:
        """Search the knowledge of a pass's mission, from inside a step."""
