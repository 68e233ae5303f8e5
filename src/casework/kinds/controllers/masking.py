"""Hide what a controller names as secret by its path."""

from collections.abc import Iterable
from typing import Any

from casework.core.model.masking import MASK


def hide(value: Any, references: Iterable[str], *prefixes: str) -> Any:
    """Mask the parts of a value that the references name.

    After one of the `prefixes`, a reference is a dotted path into `value`.
    """
    for reference in references:
        for prefix in (it for it in prefixes if reference.startswith(it)):
            value = _hidden(value, reference.removeprefix(prefix))
    return value


def _hidden(value: Any, path: str) -> Any:
    if isinstance(value, list):
        first, _, rest = path.partition(".")
        if first.isdecimal() or first == "*":
            return [
                (_hidden(it, rest) if rest else MASK) if first in (str(n), "*") else it
                for n, it in enumerate(value)
            ]
        return [_hidden(it, path) for it in value]
    if not isinstance(value, dict):
        return value
    return {
        name: MASK
        if name == path
        else _hidden(it, path[len(name) + 1 :])
        if path.startswith(f"{name}.")
        else it
        for name, it in value.items()
    }
