"""Turn a job's items into new cases, and ended cases into results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Generic, TypeVar

from casework.core.ledger.queries.replay import CaseOutcome
from casework.core.ledger.rows import NewCase
from casework.core.model import limits
from casework.core.model.errors import AgentError
from casework.core.model.failure import Failure
from casework.core.model.masking import Mask
from casework.core.model.money import to_dollars
from casework.core.model.status import Status
from casework.core.model.text import clean_title, label
from casework.core.runtime.project.definition import AgentDefinition, AgentFunction
from casework.core.runtime.values.codec import PLAIN

T = TypeVar("T")
Item = TypeVar("Item")

Title = str | Callable[[Item], object] | None
Metadata = Mapping[str, Any] | Callable[[Item], Mapping[str, Any]] | None


@dataclass(frozen=True)
class CaseResult(Generic[T]):
    """How a case ended. A surface also sees those that have not."""

    id: str
    title: str
    item: Any
    status: Status
    value: T
    """This is what the case's function returned. It is None unless the case is `ok`."""
    error: str | None
    cost: Decimal
    """This is the known part of what the case has cost."""

    @property
    def ok(self) -> bool:
        return self.status == Status.COMPLETED


@dataclass(frozen=True)
class CaseFactory:
    """Makes the cases of one case function from items."""

    entry: AgentFunction
    lane: str
    title: Title[Any]
    metadata: Metadata[Any]
    mask: Mask
    warn: Callable[[str, str], None]

    def new_case(self, item: Any, number: int) -> NewCase:
        stored = self.entry.item.store(f"Item {number:,} for {self.entry.name}", item, self.mask)
        if stored.warning:
            self.warn(stored.warning.replace(f"Item {number:,}", "An item", 1), f"items {self.entry.name}")
        title = self.title(item) if callable(self.title) else self.title or name_in(item)
        shown = (
            clean_title("" if title is None else self.mask.text(str(title)))
            or f"{label(self.entry.name)} {number}"
        )
        metadata = self.mask.json(self._metadata_of(item))
        return NewCase(self.lane, shown, self.entry.name, metadata, stored.json, exact_input=stored.exact)

    def _metadata_of(self, item: Any) -> str:
        metadata = self.metadata(item) if callable(self.metadata) else self.metadata
        if metadata is None:
            return "{}"
        if not isinstance(metadata, Mapping):
            raise AgentError(f"A case's metadata must be a dict, not a {type(metadata).__name__}.")
        stored = PLAIN.store("A case's metadata", dict(metadata)).json
        advice = "Keep it to a few labels, and put the rest in the item."
        limits.check_size("A case's metadata", len(stored.encode()), limits.METADATA_BYTES, advice)
        return stored


def name_in(item: Any) -> object:
    if isinstance(item, str):
        return item
    for field in ("title", "name", "id"):
        value = item.get(field) if isinstance(item, Mapping) else getattr(item, field, None)
        if isinstance(value, str | int):
            return value
    return item if isinstance(item, int) else None


def result_of(entry: AgentFunction, case: CaseOutcome) -> CaseResult[Any]:
    if case.erased is not None:
        why = "Erased: The data of this case was erased."
        return CaseResult(case.id, case.title, None, Status.CANCELLED, None, why, to_dollars(case.cost))
    item = entry.item.load(f"The item of {case.title!r}", case.input, case.exact_input)
    done = case.status == Status.COMPLETED
    value = (
        entry.result.load(f"The result of {case.title!r}", case.result or "null", case.exact_result)
        if done
        else None
    )
    error = case.error and str(Failure.model_validate_json(case.error))
    return CaseResult(case.id, case.title, item, Status(case.status), value, error, to_dollars(case.cost))


def subject_of(agent: AgentDefinition, case: CaseOutcome) -> CaseResult[Any] | None:
    """Return what an action on a case is given.

    That is None for a reported case, which has no function here.
    """
    return result_of(agent.case(case.function), case) if case.function else None
