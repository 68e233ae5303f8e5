"""Split a document's text into passages that know their page and their heading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from casework.core.model import limits
from casework.core.model.text import clean

_PAGE = re.compile(r"^--- PDF page (\d+) ---$", re.MULTILINE)
_HEADING_OR_CODE = re.compile(
    r"^```(?s:.*?)(?:^```|\Z)|^(#{1,6})[ \t]+(\S.*)$|^--- ((?:Sheet|Attachment) .*) ---$"
    r"|^(\w.*)\n(={3,}|-{3,})$",
    re.MULTILINE,
)
_OVERLAP = 150


class Piece(NamedTuple):
    page: int | None
    heading: str
    text: str


def pieces_of(text: str) -> Iterator[Piece]:
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter(limits.PASSAGE_CHARS, _OVERLAP)
    before_pages, *paged = _PAGE.split(clean(text, len(text)))
    pages = (Piece(int(number), "", own) for number, own in zip(paged[::2], paged[1::2], strict=True))
    for section in (*_sections_of(before_pages), *pages):
        yield from (section._replace(text=it) for it in splitter.chunks(section.text))


def _sections_of(text: str) -> Iterator[Piece]:
    """Split a text at its headings. A section's heading begins with those that it is under."""
    above: dict[int, str] = {}
    start = 0

    def section(end: int) -> Piece:
        return Piece(None, " > ".join(above.values())[-limits.TITLE_CHARS :], text[start:end])

    for found in _HEADING_OR_CODE.finditer(text):
        if title := found[2] or found[3] or found[4]:
            level = len(found[1] or "") or (0 if found[3] else 1 if found[5][0] == "=" else 2)
            ended = section(found.start())
            # A heading with nothing under it would otherwise be in no passage.
            yield (
                ended
                if ended.text.strip() or not above or level > max(above)
                else ended._replace(text=above[max(above)])
            )
            above = {depth: it for depth, it in above.items() if depth < level} | {level: title.strip(" #\t")}
            start = found.end()
    last = section(len(text))
    yield last if last.text.strip() or not above else last._replace(text=above[max(above)])
