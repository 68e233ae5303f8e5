"""Storing Python values as JSON, and getting them back as their annotated types."""

import functools
import inspect
import typing
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from types import FunctionType, SimpleNamespace
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.json_schema import JsonSchemaMode

from casework.model import json_text, limits
from casework.model.errors import AgentError, Invalid

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
_MASK = '"**********"'
_ADVICE = "Use JSON values, Pydantic models or dataclasses, and put files in an output."


class Codec:
    """One type's way into the ledger and back."""

    def __init__(self, annotation: Any) -> None:
        self.name = inspect.formatannotation(annotation)
        # Inside a tuple, because a model or a dataclass alone would refuse our config.
        self._adapter: TypeAdapter[tuple[Any]] = TypeAdapter(tuple[annotation], config=_CONFIG)

    def store(self, subject: str, value: Any) -> tuple[str, Any]:
        """The JSON of `value`, and what it reads back as: all that a later pass will have."""
        if isinstance(value, Iterator):
            raise AgentError(f"{subject} cannot be stored: it is a {type(value).__name__}. Make it a list.")
        try:
            stored = self._adapter.dump_json((value,), warnings=False, round_trip=True, by_alias=False)
        except (ValueError, TypeError, RecursionError) as error:
            raise AgentError(f"{subject} cannot be stored: {error}. {_ADVICE}") from None
        advice = "Put large content in an output, with current_step().add_output(...)."
        limits.check_size(subject, len(stored) - 2, limits.VALUE_BYTES, advice)
        text = stored[1:-1].decode()
        json_text.check_nesting(subject, text)
        copy = self.load(subject, text)
        if _MASK in text and copy != value:
            raise AgentError(f"{subject} cannot be stored: it holds a secret. Read secrets inside the step.")
        return text, copy

    def load(self, subject: str, text: str) -> Any:
        try:
            return self._adapter.validate_json(f"[{text}]", by_name=True, by_alias=False)[0]
        except ValidationError as error:
            faults = ({**fault, "loc": fault["loc"][1:]} for fault in error.errors())
            mismatch = Invalid.from_pydantic(f"{subject} does not fit its annotation, {self.name}", faults)
            raise AgentError(f"{mismatch}. Change the value or the annotation.") from None

    def schema(self, mode: JsonSchemaMode = "validation") -> tuple[dict[str, Any], dict[str, Any]]:
        """The type's JSON Schema, and the definitions that it refers to."""
        try:
            whole = self._adapter.json_schema(by_alias=False, mode=mode)
        except PydanticUserError:
            return {}, {}
        return whole["prefixItems"][0], whole.get("$defs", {})


_cached_codec = functools.lru_cache(maxsize=1024)(Codec)


def codec_for(subject: str, annotation: Any) -> Codec:
    try:
        try:
            return _cached_codec(annotation)
        except TypeError:  # an annotation need not be hashable
            return Codec(annotation)
    except PydanticUserError:
        name = inspect.formatannotation(annotation)
        raise AgentError(
            f"{subject} cannot be stored: its type, {name}, has no JSON form. {_ADVICE}"
        ) from None


def result_codec(subject: str, function: Callable[..., Any]) -> Codec:
    """The codec of what `function` returns. Without an annotation, that is plain JSON."""
    if type(function) is FunctionType and type(plain := function.__annotations__.get("return")) is type:
        return codec_for(subject, plain)  # the usual case, on the path of every step
    annotation = annotation_of(function, "return")
    if typing.get_origin(annotation) in (Awaitable, Coroutine):
        annotation = typing.get_args(annotation)[-1]
    if owner := getattr(getattr(function, "__self__", None), "__orig_class__", None):
        annotation = _specialised(annotation, owner)
    return codec_for(subject, annotation)


def _specialised(annotation: Any, owner: Any) -> Any:
    """For a method of, say, a `Resource[Contact]`: `list[M]` gives `list[Contact]`."""
    known = dict(zip(typing.get_origin(owner).__parameters__, typing.get_args(owner), strict=False))
    if isinstance(annotation, typing.TypeVar):
        return known.get(annotation, annotation)
    free = getattr(annotation, "__parameters__", ()) if typing.get_origin(annotation) else ()
    return annotation[tuple(known.get(it, it) for it in free)] if free else annotation


def annotation_of(function: Callable[..., Any], name: str) -> Any:
    """One annotation, evaluated. The others may name types that exist only for a type checker."""
    while isinstance(function, functools.partial):
        function = function.func
    if isinstance(function, type):
        return function
    function = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    written = getattr(function, "__annotations__", {}).get(name, Any)
    if written is None or type(written) is type or written is Any:
        return written
    try:
        holder = SimpleNamespace(__annotations__={name: written})
        return typing.get_type_hints(holder, function.__globals__, include_extras=True)[name]
    except NameError as error:
        raise AgentError(
            f"The annotation {written!r} of {function.__name__} cannot be read: {error}. "
            "Define or import the type at the top of the module."
        ) from None


PLAIN = Codec(Any)
