"""Find a class again from the name under which the ledger keeps it."""

import importlib
from collections.abc import Iterator, Mapping
from functools import reduce
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


_MOVED_MODULES = {
    "casework.chat.research": "casework.kinds.chat.research",
    "casework.chat.timing": "casework.kinds.chat.timing",
    "casework.engine.client": "casework.core.engine.client",
    "casework.governance.expressions": "casework.expressions",
    "casework.model.errors": "casework.core.model.errors",
    "casework.model.schemas": "casework.core.model.schemas",
    "casework.remote.agent": "casework.kinds.controllers.agent",
    "casework.remote.link": "casework.kinds.controllers.connection",
    "casework.runtime.inputs": "casework.core.runtime.api.inputs",
    "casework.tables.doubts": "casework.spreadsheets.ambiguity",
    "casework.tools.tool": "casework.core.model.tool_failure",
    "casework.workflows.formulas": "casework.kinds.workflows.language.formulas",
}
"""Ledgers of format 0008 name our own exceptions and forms by the modules on the left."""


def name_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def find_class(name: str, base: type[T], modules: Mapping[str, ModuleType]) -> type[T] | None:
    """Return the subclass of `base` that has this name. `modules` go before those imported since."""
    module_name, _, path = name.partition(":")
    module_name = _MOVED_MODULES.get(module_name, module_name)
    try:
        module = modules.get(module_name) or importlib.import_module(module_name)
        found: object = reduce(getattr, path.split("."), module)
    except Exception:
        # Defined inside a function, or made at run time: take the one that was made last.
        found = next((cls for cls in descendants(base) if name_of(cls) == name), None)
    return found if isinstance(found, type) and issubclass(found, base) else None


def descendants(cls: type) -> Iterator[type]:
    children: list[type] = type.__subclasses__(cls)
    for child in reversed(children):
        yield child
        yield from descendants(child)
