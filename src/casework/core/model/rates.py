"""Rates such as `5/s`, as people write them."""

import re
from typing import Annotated

from pydantic import AfterValidator

from casework.core.model.clock import SECOND

_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3_600, "hour": 3_600}
_SECONDS |= {"d": 86_400, "day": 86_400}
_RATE = re.compile(r"([1-9][0-9]{0,11}) */ *([1-9][0-9]{0,5})? *([a-z]+)")
_SHARE_USED = 0.9
"""Requests do not arrive as evenly as they are sent, so some of the rate is left unused."""


def spacing_of(rate: str) -> float:
    """Return the microseconds that one request, or one token, takes up at this rate."""
    amount, period = _parts_of(rate)
    return period / amount / _SHARE_USED


def leeway_of(rate: str) -> int:
    """Return the microseconds by which a request may leave late without crowding those behind it."""
    return round(_parts_of(rate)[1] * (1 - _SHARE_USED) / 3)


def _parts_of(rate: str) -> tuple[int, int]:
    found = _RATE.fullmatch(rate.strip().lower())
    if found is None or found[3] not in _SECONDS:
        raise ValueError('write a whole number for each s, min, h or day, such as "5/s" or "100/10s"')
    return int(found[1]), int(found[2] or 1) * _SECONDS[found[3]] * SECOND


def _checked(rate: str) -> str:
    _parts_of(rate)
    return rate.strip()


Rate = Annotated[str, AfterValidator(_checked)]
