"""Give agents a copy of metadata that warns when it is changed, since such a change is not stored."""

import json
from collections.abc import Callable
from typing import Any

_CHANGING_METHODS = (
    "__setitem__",
    "__delitem__",
    "__ior__",
    "clear",
    "pop",
    "popitem",
    "setdefault",
    "update",
)


class WatchedDict(dict[str, Any]):
    on_change: Callable[[], None]

    def __reduce__(self) -> tuple[Any, ...]:
        """Make a copy an ordinary dict, which may be changed freely."""
        return dict, (dict(self),)


def _warning_first(name: str) -> Callable[..., Any]:
    def method(self: WatchedDict, *args: Any, **keywords: Any) -> Any:
        self.on_change()
        return getattr(dict, name)(self, *args, **keywords)

    return method


for _name in _CHANGING_METHODS:
    setattr(WatchedDict, _name, _warning_first(_name))


def watched_metadata(stored: str, name: str, warn: Callable[[str], None]) -> dict[str, Any]:
    text = (
        f"The code changed `{name}`, which is a copy, so nothing was stored. Change a case's metadata with "
        "`await case.update(metadata=...)`."
    )

    def watched(values: dict[str, Any]) -> dict[str, Any]:
        copy = WatchedDict(values)
        copy.on_change = lambda: warn(text)
        return copy

    metadata: dict[str, Any] = json.loads(stored, object_hook=watched)
    return metadata
