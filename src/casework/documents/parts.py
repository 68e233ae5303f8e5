"""The parts in which a file is given to a model."""

from typing import Literal, NamedTuple

Sight = Literal["text", "pictures", "pdfs"]
"""This is the most that a model takes. One that takes PDFs takes pictures too."""


class Binary(NamedTuple):
    """A picture or a PDF."""

    media_type: str
    content: bytes
    pages: int = 1
    text_bytes: int = 0
    """A provider reads this much text out of a PDF."""


Part = str | Binary
