"""Turn what a person typed into a field's JSON value."""

from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

from casework.core.model import json_text
from casework.core.model.errors import Invalid
from casework.core.model.fields import TEXTS, Field
from casework.spreadsheets.dates import day_comes_first, read_date
from casework.spreadsheets.numbers import currency_of, decimal_mark_of, read_number

Reader = Callable[[str], Any]

NUMERIC = ("number", "integer")
_SCALARS = (*NUMERIC, "date", "datetime", "boolean", "choice")
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0")


class LocaleHints(NamedTuple):
    """How the writer spells numbers and dates. What is None is not known, and is never guessed."""

    decimal_mark: str | None
    currency: str | None
    day_first: bool | None

    @classmethod
    def shown_by(cls, cells: Collection[str]) -> Self:
        return cls(decimal_mark_of(cells), currency_of(cells), day_comes_first(cells))


def reader_of(field: Field, hints: LocaleHints) -> Reader:
    """Return the reader for a whole column.

    It remembers its results, since dates, amounts and choices often repeat.
    """
    if field.kind in TEXTS:
        return str
    read = partial(value_of, field, hints=hints)
    return lru_cache(4096, typed=True)(read) if field.kind in _SCALARS else read


def value_of(field: Field, text: str, hints: LocaleHints | None = None) -> Any:
    """Read one cell, or raise `ValueError` with advice.

    Without `hints` the text is from a form's control, and has a decimal point.
    """
    if field.kind in TEXTS:
        return str(text)
    hints = hints or LocaleHints.shown_by([text])._replace(decimal_mark=".")
    if field.kind in NUMERIC:
        number = read_number(text, hints.decimal_mark, hints.currency)
        if field.schema.get("format") == "decimal":
            return f"{number:f}"
        return int(number) if number == int(number) else float(number)
    if field.kind in ("date", "datetime"):
        return read_date(text.strip(), hints.day_first)
    if field.kind == "boolean":
        if text.strip().lower() not in _YES + _NO:
            raise ValueError(f"{text!r} is not yes or no")
        return text.strip().lower() in _YES
    if field.kind == "choice":
        alike = (c for c in field.choices if str(c).casefold() == text.strip().casefold())
        return next((c for c in field.choices if str(c) == text), next(alike, text))
    if not field.schema.keys() & {"type", "anyOf", "oneOf"}:
        return str(text)
    try:
        return json_text.parse("It", text)
    except Invalid as error:
        if any(option.get("type") == "string" for option in field.schema.get("anyOf", ())):
            return str(text)
        raise ValueError(str(error)) from None
