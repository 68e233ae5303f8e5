"""What a rule can read. Running steps and backtests get their facts here, so they agree."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

from pydantic_core import from_json

from casework.governance.arguments import plain, readable
from casework.model import ids
from casework.model.money import NANOS

_UNKNOWN = object()


@dataclass
class Surroundings:
    """The same for all the steps of a case. JSON is read when a rule first asks for it."""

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
    """Of one step. Money is in nanodollars, and None where it is unknown."""

    around: Surroundings
    title: str
    effect: str | None
    arguments: dict[str, Any]
    estimate: int | None
    case_cost: int
    cost: int | None = None
    result: str = "null"


def _read(stored: str) -> Any:
    return {} if stored == "{}" else plain(from_json(stored))


_READERS: dict[str, Callable[[Facts], Any]] = {
    "step.title": attrgetter("title"),
    "step.effect": lambda it: it.effect or "",
    "step.args": lambda it: readable(it.arguments),
    "step.estimate": lambda it: _UNKNOWN if it.estimate is None else it.estimate / NANOS,
    "step.cost": lambda it: _UNKNOWN if it.cost is None else it.cost / NANOS,
    "step.result": lambda it: plain(from_json(it.result)),
    "case.id": attrgetter("around.case_id"),
    "case.title": attrgetter("around.case_title"),
    "case.lane": attrgetter("around.lane"),
    "case.metadata": attrgetter("around.case_labels"),
    "case.item": attrgetter("around.item_value"),
    "case.cost": lambda it: it.case_cost / NANOS,
    "job.id": lambda it: ids.job_of(it.around.case_id),
    "job.title": attrgetter("around.job_title"),
    "job.agent": attrgetter("around.agent"),
    "job.started_by": attrgetter("around.started_by"),
    "mission.id": attrgetter("around.mission_id"),
    "mission.name": attrgetter("around.mission_name"),
    "mission.metadata": attrgetter("around.mission_labels"),
}


def variables_of(facts: Facts, names: Iterable[str]) -> dict[str, Any]:
    """Return the values of these variables. Unknown ones are left out, so a rule that reads one pauses."""
    return {name: value for name in names if (value := _READERS[name](facts)) is not _UNKNOWN}
