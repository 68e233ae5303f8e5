"""Turn a step's arguments into plain values, which rules read, people approve and the ledger keeps."""

import dataclasses
import functools
import inspect
import math
import re
from collections.abc import Callable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from pathlib import PurePath
from types import FunctionType
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from pydantic_core import to_json

from casework.core.model import limits
from casework.core.model.masking import MASK

TOO_LARGE = "[too large to keep]"

# CEL would read a text only up to its first NUL.
_UNSAFE = re.compile("[\x00\ud800-\udfff]")
_SECRET = re.compile(r"(^|[_-])(password|secret|token|api[_-]?key|authorization)$", re.IGNORECASE)
_DEEPEST = 20


class _TooLarge(Exception):
    pass


def by_name(function: Callable[..., Any], args: tuple[Any, ...]) -> dict[str, Any]:
    """Return a call's arguments by name, with the defaults of those that were left out and whatever a
    `partial` holds.
    """
    if type(function) is FunctionType and not function.__dict__:
        code = function.__code__
        if code.co_argcount == len(args) and not code.co_kwonlyargcount:
            return dict(zip(code.co_varnames, args, strict=False))
    keywords: dict[str, Any] = {}
    while isinstance(function, functools.partial):
        args, keywords, function = (*function.args, *args), function.keywords | keywords, function.func
    try:
        call = inspect.signature(function).bind(*args, **keywords)
    except (TypeError, ValueError):
        return {"args": args, **keywords}
    call.apply_defaults()
    return {name: it for name, it in call.arguments.items() if not _is_rest(call, name)} | call.kwargs


def _is_rest(call: inspect.BoundArguments, name: str) -> bool:
    return call.signature.parameters[name].kind == inspect.Parameter.VAR_KEYWORD


def plain(value: Any) -> Any:
    """Convert any value to plain JSON without ever failing.

    A value that no rule could judge rightly, such as NaN, becomes text.
    """
    if value is None or type(value) is bool or (type(value) is int and abs(value) < 2**63):
        return value
    try:
        return _plain(value, 0, [limits.ARGUMENT_PARTS])
    except _TooLarge:
        return TOO_LARGE


def plain_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: MASK if _is_secret(name, it) else plain(it) for name, it in arguments.items()}


def without_secrets(value: Any) -> Any:
    """Return a JSON value, with a mask for each text whose name says that it is a secret."""
    if isinstance(value, dict):
        return {name: MASK if _is_secret(name, it) else without_secrets(it) for name, it in value.items()}
    return [without_secrets(it) for it in value] if isinstance(value, list) else value


def to_keep(arguments: Mapping[str, Any], most: int = limits.ARGUMENT_BYTES) -> str:
    """Return the arguments as JSON, leaving out each one that is over `most` bytes."""
    text = to_json(arguments)
    if len(text) > most:
        text = to_json(
            {name: it if len(to_json(it)) <= most else TOO_LARGE for name, it in arguments.items()}
        )
    return text.decode()


def readable(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments without those that were too large to keep, so that a rule which reads one cannot
    be evaluated.
    """
    if TOO_LARGE in arguments.values():
        return {name: it for name, it in arguments.items() if it != TOO_LARGE}
    return arguments


def _is_secret(name: str, value: Any) -> bool:
    return isinstance(value, str) and _SECRET.search(name) is not None


def _plain(value: Any, depth: int, left: list[int]) -> Any:
    left[0] -= 1
    if left[0] < 0:
        raise _TooLarge
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        return _UNSAFE.sub("\ufffd", str(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Real | Decimal):
        return _number(value)
    if (parts := _parts(value)) is None:
        return _named(value)
    if depth >= _DEEPEST:
        return "[nested too deeply]"
    if isinstance(parts, list):
        return [_plain(part, depth + 1, left) for part in parts]
    named = ((str(_plain(name, _DEEPEST, left)), part) for name, part in parts.items())
    return {name: MASK if _is_secret(name, part) else _plain(part, depth + 1, left) for name, part in named}


def _number(value: Real | Decimal) -> int | float | str:
    if isinstance(value, Integral) and abs(int(value)) < 2**63:
        return int(value)
    try:
        number = float(value)
    except (OverflowError, ValueError):
        return "[not a finite number]"
    return number if math.isfinite(number) else "[not a finite number]"


def _parts(value: Any) -> Mapping[Any, Any] | list[Any] | None:
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {it.name: getattr(value, it.name, None) for it in dataclasses.fields(value) if it.repr}
    return None


def _named(value: Any) -> str | float:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, UUID | PurePath):
        return _UNSAFE.sub("\ufffd", str(value))
    if isinstance(value, bytes | bytearray):
        return f"[{len(value):,} bytes]"
    return f"[{type(value).__name__}]"
