"""A length of time as people write one in a file: seconds, or `90s`, `5m`, `1h30m`, `3 days`."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from casework.core.model import limits

_UNITS = {
    0.001: "ms",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3_600: "h hour hours",
    86_400: "d day days",
    604_800: "w week weeks",
}
_SECONDS_IN = {name: seconds for seconds, names in _UNITS.items() for name in names.split()}
_PART = r"(\d{1,12}(?:\.\d{1,9})?) ?([a-z]{1,7}) ?"


def _seconds(written: Any) -> float:
    seconds = written
    if isinstance(written, str) and re.fullmatch(f"(?:{_PART}){{1,5}}", written):
        parts = re.findall(_PART, written)
        if all(unit in _SECONDS_IN for _, unit in parts):
            seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    if type(seconds) not in (int, float) or not 0 < seconds <= limits.WAIT_DAYS * 86_400:
        raise ValueError(
            f"Write seconds, or a time such as 90s, 5m, 2h or 3d, up to {limits.WAIT_DAYS:,} days"
        )
    return float(seconds)


Seconds = Annotated[
    float,
    BeforeValidator(_seconds),
    WithJsonSchema({"type": ["number", "string"], "examples": [30, "5m", "2h", "3d"]}),
]
