"""Read the text of a PDF's pages, and draw them as pictures."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterator

import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from casework.core.model.errors import Invalid
from casework.documents.layout import Box, in_reading_order

_STAMP_CHARS = 100
"""A scan may have this much real text, such as the date that a scanner stamps on it."""
_SHAPES_OF_A_LAYOUT = 20
"""A page with more shapes than this and no text may have its letters drawn as outlines."""


@contextlib.contextmanager
def opened(content: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Invalid("It has a password. Save it without one.") from None
        raise Invalid("It is damaged, or was cut off. Ask for it again.") from None
    with contextlib.closing(document):
        document.init_forms()
        yield document


def pages_of(document: pdfium.PdfDocument) -> Iterator[pdfium.PdfPage]:
    for number in range(len(document)):
        if document.formenv:  # What was typed into a form is then text like any other.
            with contextlib.closing(document[number]) as page:
                page.flatten()
        with contextlib.closing(document[number]) as page:
            yield page


def has_password(document: pdfium.PdfDocument) -> bool:
    """Return whether the file is encrypted, as one that opens freely but forbids editing also is."""
    return bool(raw.FPDF_GetSecurityHandlerRevision(document) != -1)


def text_of(page: pdfium.PdfPage) -> str:
    with contextlib.closing(page.get_textpage()) as text_page:
        return in_reading_order(_joined(_words(text_page)))


def is_scan(page: pdfium.PdfPage, text: str) -> bool:
    """Return whether the page shows something to read that its text does not say."""
    if len(text) > _STAMP_CHARS:
        return False
    bounds = (it.get_bounds() for it in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered: float = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    if text:
        return covered > math.prod(page.get_size()) / 2
    shapes = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH]))
    return covered > math.prod(page.get_size()) / 20 or shapes > _SHAPES_OF_A_LAYOUT


def picture_of(page: pdfium.PdfPage, longest_side: int) -> Image:
    picture: Image = page.render(scale=longest_side / max(page.get_size())).to_pil()
    return picture


def _words(text_page: pdfium.PdfTextPage) -> Iterator[Box]:
    """Yield the words in the order of the file, on a page that is turned so that most of them are upright."""
    codes = (raw.FPDFText_GetUnicode(text_page, index) for index in range(text_page.count_chars()))
    # PDFium gives the code 2 for a hyphen at the end of a line.
    text = "".join(
        "-" if code == 2 else chr(code) if 31 < code < 0xFFFE or 0xFFFF < code < 0x110000 else " "
        for code in codes
    )
    words = list(re.finditer(r"[^\s-]+-*|-+", text))
    angles = Counter(round(raw.FPDFText_GetCharAngle(text_page, it.start()) / (math.pi / 2)) for it in words)
    turn = 1j ** max(angles, key=angles.__getitem__, default=0)
    for word in words:
        ends = [text_page.get_charbox(index, loose=True) for index in (word.start(), word.end() - 1)]
        corners = [complex(*corner) * turn for box in ends for corner in (box[:2], box[2:])]
        across, down = [it.real for it in corners], [-it.imag for it in corners]
        # A character beyond the first plane comes as two halves.
        whole = word[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        spaced = " " * text[word.start() - 1 : word.start()].isspace() + whole
        yield Box(spaced, min(across), min(down), max(across), max(down))


def _joined(words: Iterator[Box]) -> list[Box]:
    """Join the words that follow each other closely on a line."""
    boxes: list[Box] = []
    for word in words:
        last = boxes[-1] if boxes else None
        if (
            last
            and last.is_level_with(word)
            and -last.height / 2 < word.left - last.right < last.height * 0.8
        ):
            boxes[-1] = last._replace(text=last.text + word.text, right=word.right)
        else:
            boxes.append(word._replace(text=word.text.lstrip()))
    return boxes
