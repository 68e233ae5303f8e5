"""Store Python values as JSON, and get them back as their annotated types."""

import contextlib
import functools
import inspect
import json
import typing
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.json_schema import JsonSchemaMode

from casework.core.model import json_text, limits
from casework.core.model.errors import AgentError, Invalid
from casework.core.model.masking import MASK, NO_MASK, Mask
from casework.core.model.vault import Vault
from casework.core.runtime.values import exact
from casework.core.runtime.values.classes import descendants, find_class, name_of

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
_NOTHING = object()
_MASK = '"**********"'
_ADVICE = "Use JSON values, Pydantic models or dataclasses, and put files in an output."


class Stored(NamedTuple):
    """This is a value in the form in which the ledger keeps it."""

    json: str
    """People, rules and the API read this."""
    value: Any
    """Every pass gets this, the first one too."""
    exact: str | None = None
    """This is set only if the JSON would give back another value. It is encrypted if it holds a secret."""
    warning: str | None = None
    """This says how `value` differs from the value that was given, if it does."""


class Codec:
    """This stores the values of one annotated type, and reads them back."""

    def __init__(self, annotation: Any) -> None:
        self.name, self._is_plain = inspect.formatannotation(annotation), annotation is Any
        # Inside a tuple, because a model or a dataclass alone would refuse our config.
        self._adapter: TypeAdapter[tuple[Any]] = TypeAdapter(tuple[annotation], config=_CONFIG)

    def store(self, subject: str, value: Any, mask: Mask = NO_MASK, vault: Vault | None = None) -> Stored:
        """Return what the ledger keeps of `value`. It may hold a secret only if there is a `vault`."""
        if isinstance(value, Iterator):
            raise AgentError(f"{subject} cannot be stored: it is a {type(value).__name__}. Make it a list.")
        stored, secrets = self._unmasked(subject, value, vault is not None)
        text, exact_text = mask.json(stored.json), stored.exact and mask.json(stored.exact)
        if text is not stored.json or exact_text is not stored.exact:
            warning = (
                f"{subject} holds a secret, which was replaced by {MASK}. Use a SecretStr to pass one on."
            )
            stored = Stored(text, self.load(subject, text, exact_text), exact_text, warning)
        return stored._replace(exact=vault.seal(stored.exact or "")) if vault and secrets else stored

    def load(self, subject: str, text: str, exact_text: str | None = None, vault: Vault | None = None) -> Any:
        if exact_text is not None:
            return self._load_exact(subject, exact_text, vault)
        try:
            return self._adapter.validate_json(f"[{text}]", by_name=True, by_alias=False)[0]
        except ValidationError as error:
            faults = ({**fault, "loc": fault["loc"][1:]} for fault in error.errors())
            mismatch = Invalid.from_pydantic(f"{subject} does not fit its annotation, {self.name}", faults)
            raise AgentError(f"{mismatch}. Change the value or the annotation.") from None

    def accept(self, subject: str, text: str) -> Any:
        """Return the value of JSON that another program has sent, or raise `Invalid`."""
        try:
            return self._adapter.validate_json(f"[{text}]")[0]
        except ValidationError as error:
            faults = ({**fault, "loc": fault["loc"][1:]} for fault in error.errors())
            raise Invalid.from_pydantic(f"{subject} is not valid", faults) from None

    def _unmasked(self, subject: str, value: Any, may_hold_secrets: bool) -> tuple[Stored, list[str]]:
        text, misfit = self._dump(subject, value), None
        try:
            copy = self.load(subject, text)
        except AgentError as error:
            copy, misfit = _NOTHING, error
        if exact.is_same(copy, value):
            return Stored(text, copy), []
        if self._is_plain and _MASK not in text:
            advice = "Annotate the function with its type to get that type back."
            return Stored(
                text, copy, None, f"{subject} comes back as plain JSON, not as it was. {advice}"
            ), []
        wanted = self._as_annotated(value)
        if wanted is _NOTHING and misfit is not None:
            raise misfit
        if wanted is _NOTHING or (wanted is not value and exact.is_same(copy, wanted)):
            return Stored(text, copy), []
        secrets: list[str] = []
        try:
            return self._exactly(subject, wanted, secrets if may_hold_secrets else None), secrets
        except (ValueError, TypeError, RecursionError) as error:
            if not exact.is_equal(copy, wanted):
                raise AgentError(f"{subject} cannot be stored: {error}. {_ADVICE}") from None
            return Stored(text, copy, None, _only_equal(subject)), []

    def _as_annotated(self, value: Any) -> Any:
        """Return `value` if it has the annotated type, and otherwise what Pydantic converts it to."""
        with contextlib.suppress(ValidationError):
            self._adapter.validate_python((value,), strict=True)
            return value
        with contextlib.suppress(ValidationError):
            return self._adapter.validate_python((value,), by_name=True, by_alias=False)[0]
        return _NOTHING

    def _exactly(self, subject: str, value: Any, secrets: list[str] | None) -> Stored:
        encoded = json_text.dump(exact.encode(value, secrets))
        _check_size(subject, len(encoded.encode()) // 2)  # The tags may double its size.
        copy = exact.decode(json.loads(encoded), self._find_class)
        is_same = exact.is_same(copy, value)
        if not (is_same or exact.is_same(copy, value, private=False) or exact.is_equal(copy, value)):
            raise exact.Unsupported("it would come back as another value")
        try:
            text = self._dump(subject, value, serialize_as_any=True)  # This shows a subclass's own fields.
        except AgentError:
            text = self._dump(subject, value)
        return Stored(text, copy, encoded, None if is_same else _only_equal(subject))

    def _dump(self, subject: str, value: Any, *, serialize_as_any: bool = False) -> str:
        try:
            stored = self._adapter.dump_json(
                (value,), warnings=False, round_trip=True, by_alias=False, serialize_as_any=serialize_as_any
            )
        except (ValueError, TypeError, RecursionError) as error:
            raise AgentError(f"{subject} cannot be stored: {error}. {_ADVICE}") from None
        _check_size(subject, len(stored) - 2)
        text = stored[1:-1].decode()
        json_text.check_nesting(subject, text)
        return text

    def _load_exact(self, subject: str, exact_text: str, vault: Vault | None) -> Any:
        opened: str | None = exact_text
        if is_sealed(exact_text):
            opened = vault.open(exact_text) if vault else None
        if opened is None:
            raise AgentError(
                f"{subject} holds a secret that another secrets key encrypted. "
                "Put that key in CASEWORK_OLD_SECRET_KEY, and retry."
            )
        try:
            return exact.decode(json.loads(opened), self._find_class)
        except (ValueError, TypeError) as error:
            raise AgentError(f"{subject} cannot be read: {error}. Undo that change, and retry.") from None

    def _find_class(self, name: str, base: type) -> type | None:
        """Look among the annotation's classes first, since a reload or a move may have replaced the rest."""
        known = [it for cls in self._classes for it in (cls, *descendants(cls)) if issubclass(it, base)]
        moved = (it for it in known if it.__qualname__ == name.partition(":")[2])
        return (
            next((it for it in known if name_of(it) == name), None)
            or find_class(name, base, {})
            or next(moved, None)
        )

    @functools.cached_property
    def _classes(self) -> list[type]:
        return list(dict.fromkeys(_classes_in(self._adapter.core_schema)))

    def schema(self, mode: JsonSchemaMode = "validation") -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the type's JSON Schema, and the definitions that it refers to."""
        try:
            whole = self._adapter.json_schema(by_alias=False, mode=mode)
        except PydanticUserError:
            return {}, {}
        return whole["prefixItems"][0], whole.get("$defs", {})


def is_sealed(exact_text: str) -> bool:
    return exact_text.startswith("gAAAA")


def _check_size(subject: str, size: int) -> None:
    advice = "Put large content in an output, with current_step().add_output(...)."
    limits.check_size(subject, size, limits.VALUE_BYTES, advice)


def _only_equal(subject: str) -> str:
    return (
        f"{subject} comes back equal, but a type, a time zone's rules or a private attribute in it is lost."
    )


def _classes_in(schema: Any) -> Iterator[type]:
    """Yield the models, dataclasses and enums that a Pydantic core schema refers to."""
    if isinstance(schema, dict) and isinstance(cls := schema.get("cls"), type) and cls is not BaseModel:
        yield cls
    if isinstance(schema, dict | list | tuple):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _classes_in(part)


_cached_codec = functools.lru_cache(maxsize=1024)(Codec)


def codec_for(subject: str, annotation: Any) -> Codec:
    try:
        try:
            return _cached_codec(annotation)
        except TypeError:  # An annotation need not be hashable.
            return Codec(annotation)
    except PydanticUserError:
        name = inspect.formatannotation(annotation)
        raise AgentError(
            f"{subject} cannot be stored: its type, {name}, has no JSON form. {_ADVICE}"
        ) from None


def result_codec(subject: str, function: Callable[..., Any]) -> Codec:
    """Return the codec of what `function` returns. Without an annotation, that is plain JSON."""
    if type(function) is FunctionType and type(plain := function.__annotations__.get("return")) is type:
        return codec_for(subject, plain)  # This is the usual case, and it is on the path of every step.
    annotation = annotation_of(function, "return")
    if typing.get_origin(annotation) in (Awaitable, Coroutine):
        annotation = typing.get_args(annotation)[-1]
    if owner := getattr(getattr(function, "__self__", None), "__orig_class__", None):
        annotation = _specialised(annotation, owner)
    return codec_for(subject, annotation)


def _specialised(annotation: Any, owner: Any) -> Any:
    """Fill in the type variables of a method's annotation: for a `Resource[Contact]`, `list[M]` becomes
    `list[Contact]`.
    """
    known = dict(zip(typing.get_origin(owner).__parameters__, typing.get_args(owner), strict=False))
    if isinstance(annotation, typing.TypeVar):
        return known.get(annotation, annotation)
    free = getattr(annotation, "__parameters__", ()) if typing.get_origin(annotation) else ()
    return annotation[tuple(known.get(it, it) for it in free)] if free else annotation


def annotation_of(function: Callable[..., Any], name: str) -> Any:
    """Evaluate one annotation of a function. The others may name types that exist only for a type checker."""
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
