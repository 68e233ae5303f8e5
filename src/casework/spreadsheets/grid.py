"""Read a file's cells as text."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from casework.core.model import limits
from casework.core.model.errors import Invalid, TooLarge
from casework.spreadsheets import workbooks
from casework.spreadsheets.numbers import Number

SEPARATORS = "\t;,|"

_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_ENCODINGS = ["cp1251", "cp932", "gb18030", "cp949", "big5"]
_SAMPLE_LINES = 50
_GUARDED = re.compile(r"'+\s*[-=+@]")  # An export puts an apostrophe before what would be a formula.
_RULE = re.compile(r"[-=]{3,}")
_DECORATION = re.compile(r"\A```\w*\s*?\n|\n```\s*\Z|\x1b\[[0-9;]*m")


class Line(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def readings(content: bytes | str) -> Iterator[Iterator[Line]]:
    """Yield each way to read the file: every sheet, or every likely separator.

    Each may raise as it is read.
    """
    if isinstance(content, bytes) and content.startswith(workbooks.SIGNATURES):
        yield from (_tidy(enumerate(rows, 1)) for rows in workbooks.sheets(content))
        return
    text = content if isinstance(content, str) else decode(content)
    text = _DECORATION.sub("", text.removeprefix("\ufeff"))
    if "\0" in text:
        raise Invalid("The file is not a table: it holds binary data. Save it as CSV or XLSX.")
    lines = io.StringIO(text, newline=None).readlines()
    if lines and re.fullmatch(r"sep=.\n", lines[0]):
        yield _split(["\n", *lines[1:]], lines[0][4])
        return
    sample = "".join(lines[:_SAMPLE_LINES])
    for separator in [s for s in SEPARATORS if s in sample] or ",":
        yield _split(lines, separator)


def decode(content: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and len(content) > 3 and content[1:64:2].count(0) > len(content[1:64:2]) / 2:
        encoding = "utf-16-le"
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return _legacy(content)


def _legacy(content: bytes) -> str:
    from charset_normalizer import from_bytes  # This is slow to import and seldom needed.

    # Western text has its accented letters singly among plain ones, which is too little for statistics.
    western = not re.search(rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}", content)
    if western:
        return content.decode("cp1252")
    if (best := from_bytes(content, cp_isolation=_ENCODINGS).best()) is None:
        raise Invalid("The file's text encoding cannot be told. Save it as CSV UTF-8, or as XLSX.")
    return str(best)


def _split(lines: list[str], separator: str) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.VALUE_BYTES))
    # Our own last line is alone in its row, unless a quotation that never ends has swallowed it.
    reader, end = csv.reader([*lines, "\n", "\1"], delimiter=separator, skipinitialspace=True), len(lines) + 2
    last = 0
    try:
        for line in _tidy((reader.line_num, _unguarded(cells)) for cells in reader):
            if line.number < end:
                last = line.number
                yield line
            elif line.cells != ["\1"]:
                raise Invalid(
                    f"A quotation mark on line {last + 1} or after it is never closed. Close or remove it."
                )
    except csv.Error as error:
        raise Invalid(f"Line {reader.line_num} cannot be read: {error}. Check its quotation marks.") from None


def _tidy(rows: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
    for number, raw in rows:
        cells = [
            cell if type(cell) is Number else cell.strip() if cell.isascii() else _plain(cell) for cell in raw
        ]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > limits.TABLE_COLUMNS:
            raise TooLarge(f"Line {number} has more than {limits.TABLE_COLUMNS:,} columns. Remove some.")
        if not all(map(_RULE.fullmatch, cells)):
            yield Line(number, cells)


def _unguarded(cells: list[str]) -> list[str]:
    return [cell[1:] if "'" in cell and _GUARDED.match(cell) else cell for cell in cells]


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
