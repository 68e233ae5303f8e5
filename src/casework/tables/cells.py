"""From what a person typed to a field's JSON value."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from casework.model import json_text
from casework.model.errors import Invalid
from casework.model.fields import Field
from casework.tables.grid import Number

_YES_NO = dict.fromkeys(("true", "yes", "y", "1", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = {
    ".": re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d{1,2})?"),
    ",": re.compile(r"[-+]?(\d{1,3}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d{1,2})?"),
}


def value_of(field: Field, text: str, decimal_mark: str | None = ".") -> Any:
    """Raises `ValueError` with advice. With no `decimal_mark`, a number that could have either is refused."""
    if field.kind in ("number", "integer"):
        return _number(field, text, "." if isinstance(text, Number) else decimal_mark)
    if field.kind == "boolean":
        if text.strip().lower() not in _YES_NO:
            raise ValueError(f"{text!r} is not yes or no")
        return _YES_NO[text.strip().lower()]
    if field.kind == "choice":
        alike = (c for c in field.choices if str(c).casefold() == text.strip().casefold())
        return next((c for c in field.choices if str(c) == text), next(alike, text))
    if field.kind in ("date", "datetime") and not re.match(r"\d{4}-\d\d-\d\d", text):
        raise ValueError(f"{text!r} is not a date that can be read one way only; write it like 2026-12-31")
    if field.kind in ("text", "date", "datetime") or not field.schema.keys() & {"type", "anyOf", "oneOf"}:
        return str(text)
    try:
        return json_text.parse("It", text)
    except Invalid as error:
        if any(option.get("type") == "string" for option in field.schema.get("anyOf", ())):
            return str(text)
        raise ValueError(str(error)) from None


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """The mark that a table's numbers use, if they show it and agree."""
    shown = set()
    for digits in (_digits(cell) for cell in cells if not isinstance(cell, Number)):
        fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(digits)]
        if len(fitting) == 1:
            shown.add(fitting[0])
    return shown.pop() if len(shown) == 1 else None


def _digits(text: str) -> str:
    return re.sub(
        r"(?<=\d)[ '\u2019](?=\d{3})", "", unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")
    )


def _number(field: Field, text: str, mark: str | None) -> float | str:
    digits = _digits(text)
    if mark is None and _EITHER_WAY.fullmatch(digits):
        raise ValueError(
            f"{text!r} can be read two ways; leave out a thousands mark, or add a zero to decimals"
        )
    mark = next((m for m in (mark or ".", ".", ",") if _NUMBER[m].fullmatch(digits)), None)
    if mark is None or not re.match(r"[-+]?[.,]?\d", digits) or len(digits) > 100:
        raise ValueError(f"{text!r} is not a number")
    plain = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    if field.schema.get("format") == "decimal":
        return plain
    return int(plain) if re.fullmatch(r"[-+]?\d+", plain) else float(plain)
