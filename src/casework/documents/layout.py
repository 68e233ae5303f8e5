"""Put the pieces of text on a page into reading order.

Tables and forms are read row by row, so that a label stays beside its value. Columns of prose are read one
after the other.
"""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

_WORD = re.compile(r"[^\W\d_]{2,}")
_PROSE_WORDS = 5
_COLUMN_LINES = 5


class Box(NamedTuple):
    """Some words that stand together on one line. The page's top is at the least `top`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.middle - other.middle) <= min(self.height, other.height) / 2


def in_reading_order(boxes: list[Box]) -> str:
    return "\n\n".join(_as_rows(block) for block in _blocks(boxes) if block)


def _blocks(boxes: list[Box]) -> Iterator[list[Box]]:
    """Yield the parts of the page that are each read row by row."""
    edges = Counter(round(box.left) for box in boxes if _is_prose(box))
    for edge in sorted(it for it, lines in edges.items() if lines >= _COLUMN_LINES):
        gutter = edge - 2
        for band in _bands(boxes, gutter):
            left, right = [it for it in band if it.left < gutter], [it for it in band if it.left >= gutter]
            if _is_column(left) and _is_column(right):
                inside, start = set(band), band[0].middle
                yield from _blocks([it for it in boxes if it not in inside and it.middle <= start])
                yield left
                yield from _blocks(right)
                yield from _blocks([it for it in boxes if it not in inside and it.middle > start])
                return
    yield boxes


def _bands(boxes: list[Box], gutter: float) -> Iterator[list[Box]]:
    """Yield the stretches of the page, from its top down, in which nothing lies across the gutter."""
    band: list[Box] = []
    for box in sorted(boxes, key=lambda it: it.middle):
        if box.left < gutter < box.right:
            yield band
            band = []
        else:
            band.append(box)
    yield band


def _is_prose(box: Box) -> bool:
    return len(_WORD.findall(box.text)) >= _PROSE_WORDS


def _is_column(boxes: list[Box]) -> bool:
    return sum(map(_is_prose, boxes)) >= max(_COLUMN_LINES, 0.7 * len(boxes))


def _as_rows(boxes: list[Box]) -> str:
    """Write each row on a line, with two spaces between its cells and an empty line at each wide gap."""
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda it: it.middle):
        if rows and box.is_level_with(rows[-1][0]):
            rows[-1].append(box)
        else:
            rows.append([box])
    lines, usual_height, above = [], median(box.height for box in boxes), rows[0][0]
    for row in rows:
        if row[0].top - above.bottom > usual_height:
            lines.append("")
        lines.append("  ".join(box.text for box in sorted(row, key=lambda it: it.left)))
        above = row[0]
    return "\n".join(lines)
