"""Read JSON from outside strictly, and within the limit on nesting."""

import json
import math
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NoReturn

from casework.core.model import limits
from casework.core.model.errors import Invalid

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++', re.DOTALL)


def check_nesting(subject: str, text: str) -> None:
    if text.count("[") + text.count("{") <= limits.NESTING:
        return
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    if max(depths, default=0) > limits.NESTING:
        raise Invalid(f"{subject} nests more than {limits.NESTING} levels deep. Flatten it.")


def parse(subject: str, source: str | bytes) -> Any:
    """Read JSON, in UTF-8, -16 or -32 if it is bytes."""
    try:
        text = source if isinstance(source, str) else source.decode(json.detect_encoding(source))
        check_nesting(subject, text)
        value = json.loads(text.removeprefix("\ufeff"), parse_constant=_refuse, parse_float=_finite)
        dump(value).encode()  # Half of a surrogate pair is valid in an escape, but is not text.
    except ValueError as error:
        raise Invalid(f"{subject} is not valid JSON: {error}. Correct it and try again.") from None
    return value


def dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def leaves(value: Any) -> Iterator[str]:
    """Return the texts and numbers in a value."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            if isinstance(part, str):
                yield part
            else:
                yield from leaves(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _finite(digits: str) -> float:
    number = float(digits)
    return number if math.isfinite(number) else _refuse(digits)


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a finite number")
