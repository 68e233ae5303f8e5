"""Compare two texts of a workflow."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from itertools import takewhile
from typing import Literal, NamedTuple

from casework.kinds.workflows.language.yaml_text import Document

_CONTEXT = 3
_MOST_PAIRS = 4_000_000
"""At most this many pairs of lines are compared.

Beyond that, all from the first change to the last counts as replaced.
"""


class Line(NamedTuple):
    sign: Literal[" ", "-", "+"]
    old: int | None
    new: int | None
    text: str


def differences(old: str, new: str) -> list[list[Line]]:
    """Return each stretch that has changed, with a few lines around it."""
    lines = list(_aligned(_lines(old), _lines(new)))
    changed = (number for number, line in enumerate(lines) if line.sign != " ")
    spans: list[list[int]] = []
    for number in changed:
        if not spans or number - _CONTEXT > spans[-1][1]:
            spans.append([max(number - _CONTEXT, 0), 0])
        spans[-1][1] = number + _CONTEXT + 1
    return [lines[start:end] for start, end in spans]


def unified(old: str, new: str, path: str) -> Iterator[str]:
    """Yield the lines of a diff that `patch` takes."""
    lines = unified_diff(_with_ends(old), _with_ends(new), path if old else "/dev/null", path)
    for line in lines:
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def tests_touched(old: str, new: str) -> tuple[list[str], list[str]]:
    """Return the names of the old tests that are different, and of those that are gone.

    Layout does not count.
    """
    before, after = _tests(old), _tests(new)
    changed = [name for name in before if after.get(name, before[name]) != before[name]]
    return changed, [name for name in before if name not in after]


def _tests(text: str) -> dict[str, str]:
    tests = value.get("tests") if isinstance(value := Document(text, "").value, dict) else None
    listed = (it for it in (tests if isinstance(tests, list) else ()) if isinstance(it, dict))
    return {str(it.get("name")): json.dumps(it, sort_keys=True) for it in listed}


def _with_ends(text: str) -> list[str]:
    return re.findall(r".*\n|.+", text)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _aligned(old: list[str], new: list[str]) -> Iterator[Line]:
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    is_small = len(middles[0]) * len(middles[1]) <= _MOST_PAIRS
    found = SequenceMatcher(None, *middles).get_matching_blocks() if is_small else []
    runs = [(head + it.a, head + it.b, it.size) for it in found]
    left = right = 0
    for old_start, new_start, size in [(0, 0, head), *runs, (len(old) - tail, len(new) - tail, tail)]:
        yield from (Line("-", at + 1, None, old[at]) for at in range(left, old_start))
        yield from (Line("+", None, at + 1, new[at]) for at in range(right, new_start))
        yield from (
            Line(" ", old_start + at + 1, new_start + at + 1, old[old_start + at]) for at in range(size)
        )
        left, right = old_start + size, new_start + size


def _alike(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
