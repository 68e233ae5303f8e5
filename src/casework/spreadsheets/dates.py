"""Dates as people write them."""

import re
from collections.abc import Iterable

from casework.spreadsheets.ambiguity import TwoWays

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = r"(?P<time>[T ]\d\d:\d\d\S*)?"
_EITHER_WAY = re.compile(r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4})" + _TIME)
_ONE_WAY = [
    re.compile(pattern + _TIME)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d?)[- ](?P<month>[A-Za-z]{3,9})[- ](?P<year>\d{4})",
        r"(?P<month>[A-Za-z]{3,9}) (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]


def read_date(text: str, day_first: bool | None) -> str:
    """Return the date in ISO 8601, with its time if it has one. Raises `ValueError` with advice."""
    if found := _EITHER_WAY.fullmatch(text):
        day, month = found["first"], found["second"]
        if day_first is None and int(day) != int(month):
            raise TwoWays(f"{text!r} can be read two ways; write it like 2026-12-31", "date_order")
        if not day_first:
            day, month = month, day
    elif found := next(filter(None, (pattern.fullmatch(text) for pattern in _ONE_WAY)), None):
        day, month = found["day"], found["month"]
        if month[:3].lower() in _MONTHS:
            month = str(_MONTHS.index(month[:3].lower()) + 1)
    if found is None or not month.isdigit():
        raise ValueError(f"{text!r} is not a date; write it like 2026-12-31")
    return f"{found['year']}-{int(month):02}-{int(day):02}{found['time'] or ''}"


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Return the order that the dates have, if they show it and agree."""
    shown = {
        part == "first"
        for found in filter(None, map(_EITHER_WAY.fullmatch, cells))
        for part in ("first", "second")
        if int(found[part]) > len(_MONTHS)
    }
    return shown.pop() if len(shown) == 1 else None
