"""Run the process that `text.py` starts, which reads a file and writes its text."""

import contextlib
import csv
import io
import re
import resource
import signal
import sys
import zipfile
from collections.abc import Iterable, Iterator
from urllib.parse import urljoin

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Invalid

_MEMORY_BYTES = 2_048 * limits.MIB
_AROUND_THE_TEXT = (
    "script, style, noscript, template, svg, nav, footer, aside, iframe, button, select, img, [hidden]"
)


def _pdf(content: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    pages = [page.extract_text().strip() for page in PdfReader(io.BytesIO(content)).pages]
    if not any(pages):
        raise Invalid("It has no text, only pictures, as a scan does.")
    yield from (f"--- PDF page {number} ---\n{text}" for number, text in enumerate(pages, 1))


def _docx(content: bytes) -> Iterator[str]:
    from docx import Document
    from docx.table import Table

    for part in Document(io.BytesIO(content)).iter_inner_content():
        if isinstance(part, Table):
            yield _as_csv([cell.text for cell in row.cells] for row in part.rows)
        elif part.text.strip():
            level = re.fullmatch(r"Heading ([1-6])", str(part.style and part.style.name))
            yield f"{'#' * int(level[1])} {part.text}" if level else part.text


def _workbook(content: bytes) -> Iterator[str]:
    from casework.spreadsheets.workbooks import named_sheets

    yield from (f"--- Sheet {name} ---\n{_as_csv(rows)}" for name, rows in named_sheets(content))


def _html(content: bytes, address: str) -> Iterator[str]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(content, "lxml")
    if page.title:
        yield f"# {page.title.extract().get_text(' ', strip=True)}"
    for element in page.select(_AROUND_THE_TEXT):
        element.decompose()
    for link in page.select("a[href]"):
        with contextlib.suppress(ValueError):
            link["href"] = urljoin(address, str(link["href"]))
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False, escape_asterisks=False)
    yield re.sub(r"\n\s*\n", "\n\n", converter.process_tag(page.main or page.body or page)).strip()  # type: ignore[attr-defined]


def _as_csv(rows: Iterable[list[str]]) -> str:
    csv.writer(written := io.StringIO(), lineterminator="\n").writerows(row for row in rows if any(row))
    return written.getvalue().rstrip("\n")


def _parts(content: bytes, address: str | None) -> Iterator[str]:
    if address:
        return _html(content, address)
    if content.startswith(b"%PDF-"):
        return _pdf(content)
    is_word = (
        content.startswith(b"PK") and "word/document.xml" in zipfile.ZipFile(io.BytesIO(content)).namelist()
    )
    return _docx(content) if is_word else _workbook(content)


def main() -> int:
    signal.alarm(limits.READING_SECONDS + 5)  # The process ends itself in case its parent has died.
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    try:
        text, status = "\n\n".join(_parts(sys.stdin.buffer.read(), next(iter(sys.argv[1:]), None))), 0
    except Exception as error:
        cause = f"It is damaged, too large or has a password ({type(error).__name__})."
        text, status = str(error) if isinstance(error, CaseworkError) else cause, 1
    sys.stdout.buffer.write(text[: limits.READ_CHARS].encode(errors="replace"))
    return status


if __name__ == "__main__":
    sys.exit(main())
