"""Store a value together with its Python types, for when plain JSON would give back another value.

A plain scalar is stored as it is. Anything else becomes a list that begins with a tag. Decoding runs no
validator and no `__init__`, so nothing is changed a second time. The tags are part of the ledger's format.
"""

import contextlib
import dataclasses
import math
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Mapping
from datetime import datetime, time, timezone
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, PydanticUserError, SecretBytes, SecretStr, TypeAdapter
from pydantic_core import PydanticUndefined

from casework.core.runtime.values.classes import name_of
from casework.core.runtime.values.metadata import WatchedDict

FindClass = Callable[[str, type], type | None]
"""This finds a class by its stored name, among the subclasses of a base."""

_SCALARS = frozenset((type(None), bool, int, str))
_COLLECTIONS = {it.__name__: it for it in (list, tuple, set, frozenset, deque)}
_MAPPINGS = {it.__name__: it for it in (OrderedDict, Counter, dict)}
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "float": float,
    "decimal": Decimal,
    "path": Path,
    "bytes": bytes.fromhex,
    "secret": lambda text: SecretStr(bytes.fromhex(text).decode()),
    "secret bytes": lambda text: SecretBytes(bytes.fromhex(text)),
}


class Unsupported(ValueError):
    """The value cannot be stored exactly, or its class can no longer be found."""


def encode(value: Any, secrets: list[str] | None = None) -> Any:
    """Return a JSON value. Secrets are added to `secrets`, and without that list they are refused."""
    if type(value) in _SCALARS or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, SecretStr | SecretBytes):
        return _encode_secret(value, secrets)
    if isinstance(value, Enum):
        return ["enum", name_of(type(value)), encode(value.value, secrets)]
    if isinstance(value, BaseModel):
        return _encode_model(value, secrets)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return ["dataclass", name_of(type(value)), _encode_fields(_fields_of(value), secrets)]
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return ["named tuple", name_of(type(value)), [encode(it, secrets) for it in value]]
    for tag, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return [tag, [encode(it, secrets) for it in value]]
    for tag, mapping in _MAPPINGS.items():
        if isinstance(value, mapping):
            return [tag, [[encode(key, secrets), encode(it, secrets)] for key, it in value.items()]]
    return _encode_leaf(value)


def decode(encoded: Any, find: FindClass) -> Any:
    if not isinstance(encoded, list):
        return encoded
    tag, first, *rest = encoded
    if tag in _FROM_TEXT:
        return _FROM_TEXT[tag](first)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](decode(it, find) for it in first)
    if tag in _MAPPINGS:
        return _MAPPINGS[tag]({decode(key, find): decode(it, find) for key, it in first})
    if tag in ("datetime", "time"):
        zone, fold = rest
        moment = datetime.fromisoformat(first) if tag == "datetime" else time.fromisoformat(first)
        return moment.replace(tzinfo=ZoneInfo(zone) if zone else moment.tzinfo, fold=fold)
    if (cls := find(first, {"enum": Enum, "model": BaseModel}.get(tag, object))) is None:
        raise Unsupported(f"the class {first.partition(':')[2]} is gone")
    return _decode_instance(tag, cls, rest, find)


def is_same(one: Any, other: Any, *, private: bool = True) -> bool:
    """Return whether two values are equal, with the same types and time zones at every level.

    With `private=False`, the private attributes of Pydantic models are not compared.
    """
    cls = type(one)
    if cls is not type(other) and not (isinstance(one, dict) and {cls, type(other)} == {dict, WatchedDict}):
        return {cls, type(other)} == {int, float} and bool(one == other)
    if cls in _SCALARS:
        return bool(one == other)
    if isinstance(one, list | tuple | deque):
        return len(one) == len(other) and all(
            is_same(*it, private=private) for it in zip(one, other, strict=True)
        )
    if isinstance(one, Mapping):
        return _typed(one) == _typed(other) and all(
            is_same(it, other[key], private=private) for key, it in one.items()
        )
    if isinstance(one, set | frozenset):
        return _typed(one) == _typed(other)
    if isinstance(one, datetime | time):
        return (one.isoformat(), _zone_of(one)) == (other.isoformat(), _zone_of(other))
    if isinstance(one, BaseModel) or dataclasses.is_dataclass(one) or _has_no_equality(one):
        return is_same(_state_of(one, private), _state_of(other, private), private=private)
    return is_equal(one, other) or (repr(one) == repr(other) and not isinstance(one, SecretStr | SecretBytes))


def is_equal(one: Any, other: Any) -> bool:
    with contextlib.suppress(Exception):  # An array's comparison is neither true nor false.
        return bool(one == other)
    return False


def _typed(keys: Any) -> set[tuple[type, Any]]:
    return {(type(it), it) for it in keys}


def _has_no_equality(value: Any) -> bool:
    has_own_equality = any("__eq__" in vars(it) for it in type(value).__mro__[:-1])
    return not has_own_equality and hasattr(value, "__dict__") and not isinstance(value, Enum)


def _zone_of(moment: datetime | time) -> str | None:
    """Return the name of its zone: None for a fixed offset, and the empty string if the zone has no name."""
    zone = moment.tzinfo
    if zone is None or isinstance(zone, timezone):
        return None
    name: str | None = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or (None if zone.utcoffset(None) is not None else "")


def _fields_of(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return {name: it for name, it in vars(value).items() if name in type(value).model_fields}
    if dataclasses.is_dataclass(value):
        return {it.name: getattr(value, it.name, None) for it in dataclasses.fields(value)}
    return dict(vars(value))


def _state_of(value: Any, private: bool) -> Any:
    if not isinstance(value, BaseModel):
        return _fields_of(value)
    return _fields_of(value), value.model_extra, value.__pydantic_private__ if private else None


def _encode_fields(fields: Mapping[str, Any], secrets: list[str] | None) -> dict[str, Any]:
    return {name: encode(it, secrets) for name, it in fields.items()}


def _encode_secret(value: SecretStr | SecretBytes, secrets: list[str] | None) -> list[Any]:
    if secrets is None:
        raise Unsupported("it holds a secret, which only a step's result may")
    content = value.get_secret_value()
    content = content.encode() if isinstance(content, str) else content
    secrets.append(content.decode(errors="replace"))
    # It is written in hexadecimal, so that masking leaves it alone. The caller encrypts the whole text.
    return ["secret" if isinstance(value, SecretStr) else "secret bytes", content.hex()]


def _encode_model(model: BaseModel, secrets: list[str] | None) -> list[Any]:
    private = {}
    for name, it in (model.__pydantic_private__ or {}).items():
        with contextlib.suppress(Unsupported):  # It is a client or a cache, and gets its default again.
            private[name] = encode(it, secrets)
    fields, extra = (
        _encode_fields(_fields_of(model), secrets),
        _encode_fields(model.model_extra or {}, secrets),
    )
    return ["model", name_of(type(model)), fields, extra, private, sorted(model.model_fields_set)]


def _encode_leaf(value: Any) -> list[Any]:
    if isinstance(value, float | Decimal):
        return ["float", repr(float(value))] if isinstance(value, float) else ["decimal", str(value)]
    if isinstance(value, bytes | bytearray):
        return ["bytes", value.hex()]
    if isinstance(value, PurePath):
        return ["path", str(value)]
    if isinstance(value, datetime | time):
        return [
            "datetime" if isinstance(value, datetime) else "time",
            value.isoformat(),
            _zone_of(value),
            value.fold,
        ]
    if (adapter := _adapter_for(value.__class__)) is None:
        raise Unsupported(f"a {type(value).__name__} in it has no exact form")
    return ["pydantic", name_of(type(value)), adapter.dump_json(value).decode()]


@lru_cache(maxsize=256)
def _adapter_for(cls: type) -> TypeAdapter[Any] | None:
    """Return the adapter of a type that Pydantic knows, such as a date, a UUID or a URL."""
    try:
        return None if cls is object else TypeAdapter(cls)
    except PydanticUserError:
        return None


def _decode_instance(tag: str, cls: Any, parts: list[Any], find: FindClass) -> Any:
    if tag == "enum":
        return cls(decode(parts[0], find))
    if tag == "named tuple":
        return cls._make(decode(it, find) for it in parts[0])
    if tag == "pydantic":
        return TypeAdapter(cls).validate_json(parts[0])
    fields, *rest = ({name: decode(it, find) for name, it in part.items()} for part in parts[:3])
    return (
        _new_model(cls, fields, rest[0], rest[1], parts[3]) if tag == "model" else _new_dataclass(cls, fields)
    )


def _new_model(
    cls: type[BaseModel],
    fields: dict[str, Any],
    extra: dict[str, Any],
    private: dict[str, Any],
    given: list[str],
) -> BaseModel:
    values: dict[str, Any] = {}
    for name, field in cls.model_fields.items():
        if name not in fields and field.is_required():
            raise Unsupported(f"{cls.__name__} now needs the field {name!r}")
        values[name] = (
            fields[name]
            if name in fields
            else field.get_default(call_default_factory=True, validated_data=values)
        )
    defaults = {
        name: it.get_default(call_default_factory=True) for name, it in cls.__private_attributes__.items()
    }
    model = cls.__new__(cls)
    model.__setstate__(
        {
            "__dict__": values,
            "__pydantic_fields_set__": set(given),
            "__pydantic_extra__": extra if cls.model_config.get("extra") == "allow" else None,
            "__pydantic_private__": {name: it for name, it in defaults.items() if it is not PydanticUndefined}
            | private
            if defaults
            else None,
        }
    )
    return model


def _new_dataclass(cls: Any, fields: dict[str, Any]) -> Any:
    instance = object.__new__(cls)
    for field in dataclasses.fields(cls):
        if field.name in fields:
            value = fields[field.name]
        elif field.default_factory is not dataclasses.MISSING:
            value = field.default_factory()
        elif (value := field.default) is dataclasses.MISSING:
            raise Unsupported(f"{cls.__name__} now needs the field {field.name!r}")
        object.__setattr__(instance, field.name, value)
    return instance
