"""One CEL expression in a workflow."""

import functools
import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from casework.core.model import limits
from casework.core.model.clock import iso_text
from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.schemas import Place
from casework.core.model.text import clean, suggest

if TYPE_CHECKING:
    from casework.expressions import Expression, Language


Facts = Mapping[str, Any]

STRING = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_SEGMENT = re.compile(r"""\.\??([A-Za-z_]\w*+)(?!\s*\()|\[\??(?:'([^'\\]*)'|"([^"\\]*)")\]""")
_READ = re.compile(
    rf"{STRING}|(?P<has>\bhas\(\s*)?(?<![\w.])(?P<root>[A-Za-z_]\w*+)(?P<rest>(?:{_SEGMENT.pattern})*)"
)
_WHOLE, _PROBED = object(), object()


class ExpressionFailed(CaseworkError):
    """An expression has no value. That is a fault of the workflow, so no step goes on after it."""


class Path(NamedTuple):
    """What an expression reads, such as `steps.lookup.body`."""

    names: tuple[str, ...]
    text: str
    probed: bool
    """This is set if the expression only tests whether the value is there."""


class Formula:
    """A parsed expression. Making one raises `Invalid` if the text is not an expression over `variables`."""

    def __init__(self, source: str, variables: tuple[str, ...], place: Place = (), line: int = 0) -> None:
        self.source, self.place, self._line = source, place, line
        if not 0 < len(source) <= limits.EXPRESSION_CHARS:
            raise Invalid(
                f"An expression has 1 to {limits.EXPRESSION_CHARS:,} characters. Use code.run for more."
            )
        self.paths = [path for path in paths_in(source) if path.names[0] in variables]
        self.only = next((it for it in self.paths if it.text == source and not it.probed), None)
        """If it does nothing but read one value. That needs no CEL, and leaves the value as it is."""
        self._expression = None if self.only else _compiled(source, variables)
        self._wanted: dict[Any, Any] = {}
        for path in self.paths:
            node = functools.reduce(lambda node, name: node.setdefault(name, {}), path.names, self._wanted)
            node[_WHOLE] = True
            if path.probed and len(path.names) == 2 and path.names[0] in ("steps", "errors"):
                node[_PROBED] = True

    @property
    def json_type(self) -> str | None:
        return self._expression.json_type if self._expression else None

    def evaluate(self, facts: Facts) -> Any:
        """Evaluate the expression, and return a JSON value."""
        try:
            if self._expression is None:
                return read(self.paths[0], facts)
            return _from_cel(self._expression.evaluate(_pruned(facts, self._wanted)))
        except CaseworkError as error:
            raise self.failure(self._explain(error, facts)) from None

    def failure(self, why: str) -> ExpressionFailed:
        return ExpressionFailed(f"Line {self._line}, ${{{{ {clean(self.source, 200)} }}}}: {why}")

    def _explain(self, error: CaseworkError, facts: Facts) -> str:
        try:
            for path in self.paths if re.search("is not there|SELECT", str(error)) else ():
                if not any(it.probed and path.names[: len(it.names)] == it.names for it in self.paths):
                    read(path, facts)
        except Invalid as missing:
            return str(missing)
        return str(error)


def paths_in(source: str) -> Iterator[Path]:
    for found in _READ.finditer(source):
        if found["root"]:
            names = (found["root"], *("".join(parts) for parts in _SEGMENT.findall(found["rest"])))
            yield Path(names, found["root"] + found["rest"], bool(found["has"]) or "?" in found["rest"])


def read(path: Path, facts: Facts) -> Any:
    value: Any = facts
    for depth, name in enumerate(path.names):
        if isinstance(value, dict) and name in value:
            value = value[name]
            continue
        holder = ".".join(path.names[:depth])
        if isinstance(value, dict):
            raise Invalid(
                f"{holder} has no {name!r}. {suggest(name, value)} If it may be missing, test with has()."
            )
        if value is None:
            why = (
                ", as after a step that was skipped or failed"
                if path.names[:depth][-2:-1] == ("steps",)
                else ""
            )
            raise Invalid(f"{holder} is null{why}. Test first with {holder} != null.")
        raise Invalid(f"{holder} is no mapping, so it has no {name!r}.")
    return value


def _pruned(value: Any, wanted: dict[Any, Any]) -> Any:
    """Return only the parts of a value that are read, since CEL copies all that it is given.

    A null counts as having no fields.
    """
    if _WHOLE in wanted or not isinstance(value, dict | None):
        return _for_cel(value)
    return {
        name: _pruned(value[name], inner)
        for name, inner in wanted.items()
        if value and name in value and not (value[name] is None and _PROBED in inner)
    }


def _for_cel(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return value.replace("\0", "\ufffd")  # CEL would end the text there
    if kind is dict:
        return {name: _for_cel(part) for name, part in value.items()}
    if kind is list:
        return [_for_cel(part) for part in value]
    return str(value) if kind is int and abs(value) >= 2**63 else value


def _from_cel(value: Any) -> Any:
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return [_from_cel(part) for part in value]
    if isinstance(value, dict):  # CEL keeps no order, and each pass must get the same
        return dict(
            sorted(((str(name), _from_cel(part)) for name, part in value.items()), key=lambda it: it[0])
        )
    if isinstance(value, datetime):
        return iso_text(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    raise Invalid(f"It gives {value!r:.40}, which is no JSON value.")


@functools.lru_cache(maxsize=4096)
def _compiled(source: str, variables: tuple[str, ...]) -> "Expression":
    return _language(variables).compile(source)


@functools.lru_cache(maxsize=256)
def _language(variables: tuple[str, ...]) -> "Language":
    from casework.expressions import ANYTHING, Language

    return Language(dict.fromkeys(variables, ANYTHING))
