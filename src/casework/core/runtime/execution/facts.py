"""Define the facts that a rule can read. Running steps and backtests both use these, so they agree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from casework.core.model.arguments import plain


@dataclass
class RuleContext:
    """The facts that are the same for all the steps of a case. JSON is read when a rule first asks for it."""

    mission_id: str
    mission_name: str
    mission_metadata: str
    job_title: str
    agent: str
    started_by: str
    case_id: str
    case_title: str
    lane: str
    case_metadata: str
    item: str

    @cached_property
    def mission_labels(self) -> Any:
        return _read(self.mission_metadata)

    @cached_property
    def case_labels(self) -> Any:
        return _read(self.case_metadata)

    @cached_property
    def item_value(self) -> Any:
        return _read(self.item)


@dataclass(slots=True)
class Facts:
    """The facts about one step. Money is in nanodollars, and None where it is unknown."""

    context: RuleContext
    title: str
    effect: str | None
    arguments: dict[str, Any]
    estimate: int | None
    case_cost: int
    cost: int | None = None
    result: str = "null"


def _read(stored: str) -> Any:
    return {} if stored == "{}" else plain(from_json(stored))
