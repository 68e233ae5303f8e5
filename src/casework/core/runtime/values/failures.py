"""Record an exception, and raise the same one from its record."""

import contextlib
import json
import re
import traceback
from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from casework.core.model import limits
from casework.core.model.failure import Failure
from casework.core.model.masking import Mask
from casework.core.model.text import clean
from casework.core.runtime.values import exact
from casework.core.runtime.values.classes import find_class, name_of

_OUR_CODE = str(Path(__file__).parents[1])
# Built-in errors keep these attributes outside `__dict__`.
_SLOTS = ("errno", "strerror", "filename", "name", "code")
_MEMBERS = 20


def describe(error: BaseException, mask: Mask) -> Failure:
    """Describe an exception for the ledger.

    Secrets are masked before anything is cut, or half of one could stay.
    """
    members = error.exceptions[:_MEMBERS] if isinstance(error, BaseExceptionGroup) else ()
    attributes = _attributes(error)
    plain = {name: it for name, it in attributes.items() if _is_plain(it)}
    args = list(error.args) if _is_plain(list(error.args)) else None
    typed = {name: it for name, it in attributes.items() if name not in plain}
    return Failure(
        type=type(error).__name__,
        message=clean(mask.text(_message(error)), limits.ERROR_CHARS),
        traceback=_traceback(error, mask),
        lineage=[name_of(cls) for cls in type(error).__mro__ if issubclass(cls, Exception)],
        args=mask.value(args),
        attributes={name: mask.value(it) for name, it in plain.items()},
        exact=mask.value(_encoded(typed if args is not None else typed | {"args": error.args})),
        members=[describe(member, mask) for member in members],
    )


def rebuild(
    failure: Failure, modules: Mapping[str, ModuleType], live: BaseException | None = None
) -> Exception:
    """Return an exception of the recorded type, with its message and whatever plain data it carried.

    The pass in which a step fails gets this too, not the `live` original, so that every pass is alike.
    """
    known = [type(live)] if isinstance(live, Exception) else []
    for cls in chain(known, (find_class(name, Exception, modules) for name in failure.lineage)):
        if cls is not None:
            with contextlib.suppress(Exception):  # If a class cannot be built, its nearest base stands in.
                return _instance(cls, failure, modules)
    return RuntimeError(str(failure))


def _instance(cls: type[Exception], failure: Failure, modules: Mapping[str, ModuleType]) -> Exception:
    if issubclass(cls, ExceptionGroup):
        return cls(failure.attributes["message"], [rebuild(member, modules) for member in failure.members])
    if cls is ValidationError:
        faults = [
            InitErrorDetails(type=PydanticCustomError(kind, message), loc=tuple(place), input=None)
            for kind, message, place in failure.attributes["faults"]
        ]
        return ValidationError.from_exception_data(failure.attributes["title"], faults, hide_input=True)
    error = _bare(cls, failure, modules)
    if clean(_message(error), limits.ERROR_CHARS) != failure.message:
        # Its message was made from objects that could not be kept.
        names = {"__module__": cls.__module__, "__qualname__": cls.__qualname__}
        error = _bare(
            type(cls.__name__, (cls,), names | {"__str__": lambda _: failure.message}), failure, modules
        )
    return error


def _bare(cls: type[Exception], failure: Failure, modules: Mapping[str, ModuleType]) -> Exception:
    """Make an exception without calling its `__init__`, whose parameters need not be its `args`."""
    error = cls.__new__(cls)
    error.args = (failure.message,) if failure.args is None else tuple(failure.args)
    for name, value in failure.attributes.items():
        with contextlib.suppress(AttributeError, TypeError):
            object.__setattr__(error, name, value)
    for name, encoded in failure.exact.items():
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            object.__setattr__(error, name, exact.decode(encoded, partial(find_class, modules=modules)))
    return error


def _attributes(error: BaseException) -> dict[str, Any]:
    if isinstance(error, BaseExceptionGroup):
        return {"message": clean(error.message, limits.ERROR_CHARS)}
    if isinstance(error, ValidationError):
        faults = [[fault["type"], fault["msg"][:200], list(fault["loc"])] for fault in error.errors()[:10]]
        return {"title": error.title, "faults": faults}
    built_in = isinstance(error, OSError | ImportError | NameError | AttributeError)
    own_slots = [name for cls in type(error).__mro__ for name in vars(cls).get("__slots__", ())]
    slots = {name: getattr(error, name, None) for name in (*(_SLOTS if built_in else ()), *own_slots)}
    return {name: value for name, value in slots.items() if value is not None} | vars(error)


def _encoded(values: Mapping[str, Any]) -> dict[str, Any]:
    """Encode the values that are small data, and leave out objects such as an HTTP response."""
    encoded = {}
    for name, value in values.items():
        with contextlib.suppress(TypeError, ValueError, RecursionError):
            if _is_plain(tagged := exact.encode(value)):
                encoded[name] = tagged
    return encoded


def is_timeout(error: BaseException | None) -> bool:
    """Return whether the error, or its cause, says that a request was sent and no answer came in time.

    HTTP clients have timeout classes of their own, which only their names tell apart.
    """
    for _ in range(_MEMBERS):
        if error is None:
            break
        names = " ".join(cls.__name__ for cls in type(error).__mro__)
        if "Timeout" in names:
            return not re.search("(Connect|Connection|Pool)Timeout", names)
        error = error.__cause__ or error.__context__
    return False


def _is_plain(value: Any) -> bool:
    """Return whether a value is small, and comes back from JSON as it went in."""
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
        small = (
            len(text.encode()) <= limits.ERROR_CHARS and text.count("[") + text.count("{") < limits.NESTING
        )
        return small and exact.is_same(json.loads(text), value)
    except (TypeError, ValueError, RecursionError):
        return False


def _message(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return repr(error.args)


def _traceback(error: BaseException, mask: Mask) -> str | None:
    """Format a traceback without the runtime's own frames.

    A long one is cut from the top, since the cause is at the bottom.
    """
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OUR_CODE)]
    if not report.stack:
        return None
    text = "".join(mask.text(part)[: limits.ERROR_CHARS] for part in report.format())
    return clean(text[-limits.TRACEBACK_CHARS :], limits.TRACEBACK_CHARS)
