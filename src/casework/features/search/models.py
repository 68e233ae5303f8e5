"""What a search asks for, and what it finds."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from casework.core.model.records import Page, Progress
from casework.core.model.status import Status

Level = Literal["case", "job"]


class SearchFilter(NamedTuple):
    search: str = ""
    agent: str | None = None
    status: Status | None = None
    mission_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    level: Level = "case"


class FoundCase(Progress):
    """A case without its item, result and steps."""

    job_id: str
    job_title: str
    agent_slug: str
    mission_id: str
    metadata: dict[str, object]


class FoundCases(Page[FoundCase]):
    indexing: bool = Field(
        default=False, description="Recent work is still being indexed, so it may be missing."
    )


class Excerpt(NamedTuple):
    """The place in a case where a search matched."""

    place: str
    before: str
    match: str
    after: str
