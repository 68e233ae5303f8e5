"""Get the text of a file, or the parts of it that a model takes. These functions block."""

import contextlib

from casework.core.model import limits
from casework.core.model.errors import Invalid, UnreadableFile
from casework.core.model.tool_failure import ToolFailed
from casework.documents import workers
from casework.documents.formats import format_of
from casework.documents.parts import Binary, Part, Sight
from casework.spreadsheets.grid import decode

_PAGE_CHARS = 20_000


def text_of(content: bytes, name: str, *, html_from: str = "") -> str:
    """Return the text of a file, or raise `UnreadableFile`.

    With `html_from`, an address, the content is a web page.
    """
    if html_from or format_of(content, name) != "text":
        parts = workers.run(name, "extraction:text_parts", content, name, html_from)
        return "\n\n".join(filter(None, parts))[: limits.READ_CHARS]
    try:
        return plain_text_of(content)
    except Invalid as error:
        raise UnreadableFile(f"{name} cannot be read. {error}") from None


def typed_text_of(content: bytes, name: str) -> str:
    """Return the text of a file as `text_of` does, but raise `UnreadableFile` where that would need OCR."""
    if format_of(content, name) == "picture":
        raise UnreadableFile(f"{name} is a picture.")
    return "\n".join(workers.run(name, "extraction:typed_parts", content, name))


def parts_for_model(content: bytes, name: str, sight: Sight, pdf_bytes: int) -> list[Part]:
    """Return what a model is given of a file. It takes a PDF of at most `pdf_bytes` as it is."""
    if format_of(content, name) == "text":
        return [text_of(content, name)]
    return workers.run(name, "extraction:model_parts", content, name, sight, pdf_bytes)


def first_page_of(content: bytes, name: str) -> Binary:
    """Return a picture of the first page of a PDF or a scan."""
    picture: Binary = workers.run(name, "extraction:first_page", content)[0]
    return picture


def plain_text_of(content: bytes) -> str:
    with contextlib.suppress(Invalid):
        if "\0" not in (text := decode(content))[:10_000]:
            return text[: limits.READ_CHARS].replace("\r\n", "\n")
    raise Invalid("It is no text, PDF, picture, DOCX, workbook, web page or email.")


def page_of(text: str, number: int) -> str:
    """Return one page of a long text. A page ends at the end of a line where it can."""
    starts = [0]
    while len(text) - starts[-1] > _PAGE_CHARS:
        end = starts[-1] + _PAGE_CHARS
        starts.append(text.rfind("\n", end - _PAGE_CHARS // 2, end) + 1 or end)
    if number > len(starts):
        raise ToolFailed(f"There is no page {number}. The last is {len(starts)}.")
    part = text[starts[number - 1] : [*starts, len(text)][number]]
    return part or "(It has no text.)" if len(starts) == 1 else f"{part}\n[Page {number} of {len(starts)}]"
