"""A fingerprint of a call's plain arguments, to tell one item's step from another's."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from casework.core.model import limits

_OPAQUE = "?"
_SCALARS = frozenset((type(None), str, int, float, bool, bytes))


def digest(*values: Any) -> str:
    """Return a fingerprint that is equal for equal data.

    Clients, connections and other such objects do not count.
    """
    if _SCALARS.issuperset(map(type, values)):  # This is the usual case, and it is on the path of every step.
        return _hash(map(ascii, values))
    return _describe(values, {}, 0)


def _hash(parts: Iterable[str]) -> str:
    return hashlib.blake2b(",".join(parts).encode(), digest_size=8).hexdigest()


def digest_call(function: Callable[..., Any], args: tuple[Any, ...]) -> str:
    if isinstance(function, functools.partial):
        return digest(*function.args, *args, *sorted(function.keywords.items()))
    return digest(*args)


def _describe(value: Any, seen: dict[int, str], depth: int) -> str:
    if isinstance(value, Enum):
        value = value.value
    if value is None or isinstance(value, str | int | float | bytes):
        return ascii(value)
    if isinstance(value, Decimal | date | time | timedelta | UUID | PurePath):
        return ascii(str(value))
    if id(value) not in seen:
        seen[id(value)] = _OPAQUE  # The marker stands for the value wherever it contains itself.
        if depth < limits.NESTING and (parts := _parts(value, seen, depth + 1)) is not None:
            seen[id(value)] = _hash(parts)
    return seen[id(value)]


def _parts(value: Any, seen: dict[int, str], depth: int) -> list[str] | None:
    if isinstance(value, list | tuple):
        return [_describe(item, seen, depth) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(_describe(item, seen, depth) for item in value)
    if isinstance(value, BaseModel):
        # Only what was given, so that a model can gain a field with a default while cases wait.
        value = {name: item for name, item in value if name in value.model_fields_set}
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        pairs = (f"{_describe(k, seen, depth)}:{_describe(v, seen, depth)}" for k, v in value.items())
        return ["{}", *sorted(pairs)]
    return None
