"""Values with expressions in them. A template is parsed once, from the file: data is never parsed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import quote

from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid
from casework.core.model.masking import MASK
from casework.kinds.workflows.language.formulas import STRING, Facts, Formula

OPENING = "${{"

_TOKEN = re.compile(rf"{STRING}|[{{}}]")
_IN_URL = re.compile(r"""https?://[^\s"'<>()|]*$""", re.IGNORECASE)
_IN_HOST = re.compile(r"://[^/?#@]*$")


class Template(Protocol):
    def evaluate(self, facts: Facts) -> Any: ...


@dataclass(slots=True)
class Constant:
    value: Any

    def evaluate(self, facts: Facts) -> Any:
        return self.value


@dataclass(slots=True)
class Secret:
    """A secret in a template. It gives a mask, except inside the step that uses it."""

    name: str

    def evaluate(self, facts: Facts) -> Any:
        return facts["secrets"][self.name] if "secrets" in facts else MASK


@dataclass(slots=True)
class Items:
    items: list[Template]

    def evaluate(self, facts: Facts) -> list[Any]:
        return [item.evaluate(facts) for item in self.items]


@dataclass(slots=True)
class Fields:
    fields: dict[str, Template]

    def evaluate(self, facts: Facts) -> dict[str, Any]:
        return {name: field.evaluate(facts) for name, field in self.fields.items()}


@dataclass(slots=True)
class Text:
    parts: list[Template]

    def evaluate(self, facts: Facts) -> str:
        return "".join([as_text(part.evaluate(facts)) for part in self.parts])


@dataclass(slots=True)
class InUrl:
    """A value that stays within its own part of a URL."""

    inner: Formula | Secret
    before: str

    def evaluate(self, facts: Facts) -> str:
        text = as_text(self.inner.evaluate(facts))
        if isinstance(self.inner, Secret):
            return quote(text, safe=":") if "secrets" in facts else text
        if text in ("", ".", "..") and self.before.endswith("/") and not {"?", "#"} & set(self.before):
            raise self.inner.failure(f"It is {text!r}, which would make the URL lead to something else.")
        return quote(text, safe=":" if _IN_HOST.search(self.before) else "", errors="replace")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else json_text.dump(value)


def pieces(text: str) -> Iterator[tuple[str, str | None]]:
    """Yield each stretch of plain text, with the expression that follows it."""
    start = 0
    while (opening := text.find(OPENING, start)) >= 0:
        depth = 0
        for token in _TOKEN.finditer(text, opening + len(OPENING), opening + 2 * limits.EXPRESSION_CHARS):
            if not depth and text.startswith("}}", token.start()):
                break
            depth += (token[0] == "{") - (token[0] == "}")
        else:
            raise Invalid(
                f"An expression is not closed within {limits.EXPRESSION_CHARS:,} characters. "
                "End it with }}, and check its quotes."
            )
        yield text[start:opening], text[opening + len(OPENING) : token.start()].strip()
        start = token.start() + 2
    yield text[start:], None


def joined(parts: list[str | Formula | Secret], *, is_url: bool) -> Template:
    """Join the parts of a text.

    An expression that is the whole value keeps its type, and one that begins a URL is its address.
    """
    if len(solid := [it for it in parts if not isinstance(it, str) or it.strip()]) == 1:
        return Constant(solid[0]) if isinstance(solid[0], str) else solid[0]
    made: list[Template] = []
    before = ""
    for part in parts:
        if isinstance(part, str):
            made.append(Constant(part))
        elif url := (is_url and before.strip()) or ((found := _IN_URL.search(before)) and found[0]):
            made.append(InUrl(part, url))
        else:
            made.append(part)
        before = (before + (part if isinstance(part, str) else "x"))[-2_000:]
    return Text(made)
