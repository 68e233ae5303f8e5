"""What a past case recorded, and how a call of today's code finds its record in that."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from casework.core.ledger.changes.claims import Claim
from casework.core.ledger.changes.undoing import UNDO_KEY, is_retired
from casework.core.ledger.rows import CallRow, QuestionRow, StepRow
from casework.core.model.status import Status
from casework.core.runtime.execution.names import Name

ENDED = (Status.COMPLETED, Status.FAILED)


class PaidCall(NamedTuple):
    """A model call that the replay has made for real."""

    step: StepRow
    messages: str


@dataclass
class Recording:
    claim: Claim
    """This describes the case as a pass needs it. It gives no right to write."""
    result: str | None
    error: str | None
    paid_calls: list[PaidCall]
    steps: list[StepRow] = field(default_factory=list)
    calls: list[CallRow] = field(default_factory=list)
    messages: dict[str, str] = field(default_factory=dict)
    """These are the messages of each model call, by its step's id."""
    questions: dict[str, QuestionRow] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    """Each record stands in for one call at most. These are the ids of those that have done so."""

    def __post_init__(self) -> None:
        self.messages |= {it.step.id: it.messages for it in self.paid_calls}

    @cached_property
    def _index(self) -> dict[str | tuple[str, str], list[StepRow]]:
        """Return the records by their key, and by their kind and title."""
        index = defaultdict[str | tuple[str, str], list[StepRow]](list)
        for step in (*(it.step for it in self.paid_calls), *self.latest_records):
            index[step.key].append(step)
            index[_kind_of(step.key), step.title].append(step)
        return dict(index)

    @cached_property
    def latest_records(self) -> list[StepRow]:
        """Return the last record of each call. A step that was undone counts unless it was done again."""
        latest: dict[str, StepRow] = {}
        for step in self.steps:
            key = step.key.split(" ", 2)[2] if is_retired(step) else step.key
            if not key.startswith(UNDO_KEY):
                latest[key] = step if key == step.key else step._replace(key=key)
        return list(latest.values())

    def take(self, name: Name, fits: Callable[[StepRow], bool]) -> StepRow | None:
        """Return an unused record that fits: the one with the call's key, or else one with its title."""
        for step in self._candidates(name):
            if step.id not in self.used and fits(step):
                self.used.add(step.id)
                return step if step.key == name.key else step._replace(key=name.key)
        return None

    def _candidates(self, name: Name) -> Iterator[StepRow]:
        yield from self._index.get(name.key, ())
        yield from self._index.get((_kind_of(name.key), name.title), ())

    def has(self, name: Name) -> bool:
        return name.key in self._index

    def unused(self) -> list[StepRow]:
        return [it for it in self.latest_records if it.id not in self.used and it.status in ENDED]


def _kind_of(key: str) -> str:
    return key.replace("=", ":").partition(":")[0]
