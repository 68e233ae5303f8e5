"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from casework.spreadsheets.ambiguity import TwoWays

_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PATTERNS = {
    ".": re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d{1,2})?"),
    ",": re.compile(r"[-+]?(\d{1,3}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d{1,2})?"),
}
_CURRENCY = re.compile(r" ?([$€£¥₹]) ?")


class Number(str):
    """A cell that a workbook holds as a number, so its point is certain to be a decimal point."""


def read_number(text: str, mark: str | None, currency: str | None = None) -> Decimal:
    """Read a number, or raise `ValueError` with advice.

    With no decimal `mark`, a number that could have either is refused.
    """
    digits, mark = _digits(text), "." if isinstance(text, Number) else mark
    if mark is None and _EITHER_WAY.fullmatch(digits):
        advice = "leave out a thousands mark, or add a zero to decimals"
        raise TwoWays(f"{text!r} can be read two ways; {advice}", "decimal_mark")
    mark = next((m for m in (mark or ".", ".", ",") if _PATTERNS[m].fullmatch(digits)), None)
    if mark is None or not re.match(r"[-+]?[.,]?\d", digits) or len(digits) > 100:
        raise ValueError(f"{text!r} is not a number")
    if _CURRENCY.findall(text) not in ([], [currency]):
        raise ValueError(f"{text!r} has a currency sign that not all of these amounts share")
    return Decimal(digits.replace("," if mark == "." else ".", "").replace(",", "."))


def decimal_mark_of(cells: Iterable[str]) -> str | None:
    """Return the mark that the numbers use, if they show it and agree."""
    shown = set()
    for digits in (_digits(cell) for cell in cells if not isinstance(cell, Number)):
        fitting = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(digits)]
        if len(fitting) == 1:
            shown.add(fitting[0])
    return shown.pop() if len(shown) == 1 else None


def currency_of(cells: Iterable[str]) -> str | None:
    signs = {sign for cell in cells for sign in _CURRENCY.findall(cell)}
    return signs.pop() if len(signs) == 1 else None


def _digits(text: str) -> str:
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", text).replace("\u2212", "-")).strip()
    return re.sub(r"(?<=\d)[ '\u2019](?=\d{3})", "", text)
