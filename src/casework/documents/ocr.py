"""Read the text in a picture, with the packages of the `ocr` extra."""

import cmath
from functools import cache
from importlib.util import find_spec
from statistics import fmean, median
from typing import Any, NamedTuple

from PIL.Image import Image

from casework.documents.layout import Box, in_reading_order

ADVICE = "Reading a scan or a photo needs the `ocr` extra: pip install 'casework[ocr]'."
_LEAST_SCORE, _GOOD_QUALITY = 0.5, 0.85


def is_installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


def text_of(picture: Image) -> str:
    """Read the page as it lies. If that gives poor text, turn it, and take the way that reads best."""
    best = _Reading.of(picture)
    for degrees in (180, 90, 270):
        if best.is_upright:
            break
        best = max(best, _Reading.of(picture.rotate(degrees, expand=True)), key=lambda it: it.quality)
    return _in_order(best.texts, best.outlines) if best.texts else ""


class _Reading(NamedTuple):
    texts: list[str]
    outlines: list[list[complex]]
    """These are the corners of each text, clockwise from its top left."""
    quality: float
    """This is the engine's confidence, from 0 to 1. Text that runs down the page counts as none."""

    @classmethod
    def of(cls, picture: Image) -> "_Reading":
        found = _engine()(picture)
        if not found.txts:
            return cls([], [], 0)
        outlines = [[complex(x, y) for x, y in outline] for outline in found.boxes]
        lies_flat = (abs(d - a) < 1.5 * abs(b - a) for a, b, _, d in outlines)
        quality = fmean(score * is_flat for score, is_flat in zip(found.scores, lies_flat, strict=True))
        kept = [at for at, score in enumerate(found.scores) if score >= _LEAST_SCORE]
        return cls([found.txts[at] for at in kept], [outlines[at] for at in kept], quality)

    @property
    def is_upright(self) -> bool:
        return self.quality >= _GOOD_QUALITY


def _in_order(texts: list[str], outlines: list[list[complex]]) -> str:
    """Put the lines in reading order, after taking out the slant with which the page was scanned."""
    slant = median(
        cmath.phase(b - a) for a, b, _, _ in sorted(outlines, key=lambda it: -abs(it[1] - it[0]))[:9]
    )
    boxes = []
    for text, outline in zip(texts, outlines, strict=True):
        corners = [it * cmath.exp(-1j * slant) for it in outline]
        across, down = [it.real for it in corners], [it.imag for it in corners]
        boxes.append(Box(text, min(across), min(down), max(across), max(down)))
    return in_reading_order(boxes)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # The engine's own check for lines that are upside down turns long upright lines over, so it is off.
    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False, "Global.text_score": 0})
