"""Hold a request to the types that the provider's own SDK declares for it."""

from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

_KINDS: dict[Any, Any] = {str: str, bool: bool, int: int, float: int | float, NoneType: NoneType}


def fault_in(value: Any, hint: Any, path: str = "") -> str | None:
    """Return the first thing in a JSON value that does not fit `hint`, with its path."""
    origin, args = get_origin(hint), get_args(hint)
    if origin in (Required, NotRequired, Annotated):
        return fault_in(value, args[0], path)
    if origin in (Union, UnionType):
        return _fault_in_union(value, args, path)
    if origin is Literal:
        return None if value in args else f"{path}: Input should be {' or '.join(map(repr, args))}"
    if is_typeddict(hint):
        return _fault_in_fields(value, _fields(hint), path)
    if hint in _KINDS:
        return None if isinstance(value, _KINDS[hint]) else f"{path}: Input should be of type {hint.__name__}"
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return None if isinstance(value, dict) else f"{path}: Input should be an object"
    if isinstance(origin, type) and issubclass(origin, Iterable):
        if not isinstance(value, list):
            return f"{path}: Input should be a list"
        return _first(fault_in(item, args[0], f"{path}.{number}") for number, item in enumerate(value))
    # A class here is one of the SDK's own objects, which JSON never is.
    return (
        f"{path}: Input is of no known kind" if isinstance(hint, type) and hint not in (object, Any) else None
    )


def _fault_in_union(value: Any, options: tuple[Any, ...], path: str) -> str | None:
    faults = []
    for option in options:
        if (fault := fault_in(value, option, path)) is None:
            return None
        faults.append(fault)
    # The option that it was meant for is one whose tag it has, and in which it got furthest.
    meant = [it for it in faults if not it.startswith((f"{path}.type:", f"{path}.role:"))] or faults
    return max(meant, key=lambda fault: fault.partition(":")[0].count("."))


def _fault_in_fields(value: Any, fields: dict[str, Any], path: str) -> str | None:
    if not isinstance(value, dict):
        return f"{path}: Input should be an object"

    def fault_at(name: str) -> str | None:
        place = f"{path}.{name}".removeprefix(".")
        if name not in fields:
            return f"{place}: Extra inputs are not permitted"
        if name not in value:
            return f"{place}: Field required" if get_origin(fields[name]) is Required else None
        return fault_in(value[name], fields[name], place)

    return _first(
        map(fault_at, sorted({*value, *fields}, key=lambda name: (name not in ("type", "role"), name)))
    )


@cache
def _fields(typed_dict: Any) -> dict[str, Any]:
    return get_type_hints(typed_dict, include_extras=True)


def _first(faults: Iterable[str | None]) -> str | None:
    return next(filter(None, faults), None)
