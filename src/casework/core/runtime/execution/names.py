"""Find a call's record by name, so that code can change while cases wait."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, Protocol, TypeVar

from casework.core.model import limits
from casework.core.model.errors import AgentError

Key = str | int


class Recorded(Protocol):
    @property
    def digest(self) -> str | None: ...


R = TypeVar("R", bound=Recorded)


class Name(NamedTuple):
    """What one call is recorded under."""

    key: str
    title: str
    series: str | None
    """All the calls with the same title share this. It is None for a call with its own `key=`."""


def explicit_key(kind: str, key: Key) -> str:
    """Return what a call with its own `key=` is recorded under."""
    return f"{kind}={json.dumps(str(key))}"


class Namer:
    """Gives the calls of one pass their names, at the moment when they are made."""

    def __init__(self) -> None:
        self._occurrences: Counter[str] = Counter()
        self._tasks: dict[str, object] = {}

    def name(self, kind: str, title: str, key: Key | None, task: object) -> Name:
        if key is not None:
            return Name(self._explicit(kind, key), title, None)
        series = f"{kind}:{title}"
        if self._tasks.setdefault(series, task) is not task:
            raise AgentError(
                f"{title!r} is used from two asyncio tasks, whose order can differ from pass to pass. "
                "Give each call its own key=, such as the item's id."
            )
        self._occurrences[series] = number = self._occurrences.get(series, 0) + 1
        return Name(f"{series}#{number}", title, series)

    def has_named(self, key: str) -> bool:
        """Return whether this pass has made the call with this key."""
        series, _, number = key.rpartition("#")
        return key in self._occurrences or (number.isdecimal() and int(number) <= self._occurrences[series])

    def repeats(self, series: str) -> bool:
        return self._occurrences[series] > 1

    def _explicit(self, kind: str, key: Key) -> str:
        if not isinstance(key, str | int) or len(str(key)) > limits.TITLE_CHARS:
            raise AgentError(
                f"key= takes a number or text of up to {limits.TITLE_CHARS} characters: {key!r:.80}"
            )
        full = explicit_key(kind, key)
        self._occurrences[full] += 1
        if self._occurrences[full] > 1:
            raise AgentError(f"key={key!r} is used twice. Give each call a key of its own.")
        return full


class Matcher(Generic[R]):
    """Gives each name its record, and sees to it that one item never gets another's."""

    def __init__(self, namer: Namer, records: Mapping[str, R]) -> None:
        self._namer, self._records = namer, records
        self._differed: set[str] = set()

    def find(self, name: Name, digest: str, outdated: Callable[[R], bool] | None = None) -> R | None:
        """Return the record of a name, if there is one.

        `outdated` says whether a lone record with other arguments gives way to a new one.
        """
        record = self._records.get(name.key)
        differs = record is not None and record.digest != digest
        if name.series is not None:
            if differs:
                # With one call so far, that is allowed. A second may still turn up in this pass.
                self._differed.add(name.series)
            repeats = self._namer.repeats(name.series) or f"{name.series}#2" in self._records
            if repeats and name.series in self._differed:
                raise AgentError(
                    f"{name.title!r} is called more than once, and with other arguments than in an earlier "
                    "pass, so one item could get another's result. Give each call its own key=, "
                    "such as the item's id."
                )
        return None if record is not None and differs and outdated and outdated(record) else record
