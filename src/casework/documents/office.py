"""Read the text of Word documents and workbooks."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator

from docx import Document
from docx.blkcntnr import BlockItemContainer
from docx.table import Table

from casework.spreadsheets.workbooks import named_sheets


def parts_of(content: bytes) -> Iterator[str]:
    if content.startswith(b"PK") and "word/document.xml" in zipfile.ZipFile(io.BytesIO(content)).namelist():
        return _word(content)
    return (f"--- Sheet {name} ---\n{_as_csv(rows)}" for name, rows in named_sheets(content))


def _word(content: bytes) -> Iterator[str]:
    """Yield the body between the headers and footers, in which letters have their sender and bank account."""
    document = Document(io.BytesIO(content))
    headers = [it for section in document.sections for it in (section.first_page_header, section.header)]
    footers = [it for section in document.sections for it in (section.first_page_footer, section.footer)]
    yield from dict.fromkeys(text for it in headers if not it.is_linked_to_previous for text in _blocks(it))
    yield from _blocks(document._body)
    yield from dict.fromkeys(text for it in footers if not it.is_linked_to_previous for text in _blocks(it))


def _blocks(container: BlockItemContainer) -> Iterator[str]:
    for block in container.iter_inner_content():
        if isinstance(block, Table):
            yield _as_csv(["\n".join(_blocks(cell)) for cell in row.cells] for row in block.rows)
        elif block.text.strip():
            level = re.fullmatch(r"Heading ([1-6])", str(block.style and block.style.name))
            yield f"{'#' * int(level[1])} {block.text}" if level else block.text


def _as_csv(rows: Iterable[list[str]]) -> str:
    csv.writer(written := io.StringIO(), lineterminator="\n").writerows(row for row in rows if any(row))
    return written.getvalue().rstrip("\n")
