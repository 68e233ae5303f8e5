"""The sheets of an Excel or OpenDocument file, as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from functools import reduce
from xml.etree import ElementTree

from casework.core.model import limits
from casework.core.model.errors import Invalid, TooLarge
from casework.spreadsheets.numbers import Number

_ZIP = b"PK\x03\x04"
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")
DAMAGED_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)
"""`zipfile` raises one of these for a damaged file.

A password or an unknown compression gives a `RuntimeError`.
"""
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s(?=[^<>]*?\br="([A-Z]{1,3})(\d{1,8})")([^<>]*)(?<!/)>')


def sheets(content: bytes) -> Iterator[list[list[str]]]:
    """Yield the rows of each visible sheet."""
    return (rows for _, rows in named_sheets(content))


def named_sheets(content: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    # This is slow to import and seldom needed.
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(_ZIP) else None
        unpacked = sum(part.file_size for part in archive.infolist()) if archive else 0
        limits.check_size("The unpacked workbook", unpacked, limits.TABLE_UNPACKED_BYTES, "Split it.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                errors = _survey(about.name, _xml_of(archive, about.name))
                rows = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                yield (
                    about.name,
                    [
                        [
                            "#ERROR" if (row, column) in errors else _as_text(it)
                            for column, it in enumerate(cells, 1)
                        ]
                        for row, cells in enumerate(rows, 1)
                    ],
                )
    except (CalamineError, ElementTree.ParseError, *DAMAGED_ZIP) as error:
        raise Invalid(
            f"The workbook cannot be read: {error}. Save it again as XLSX, without a password."
        ) from None


def _xml_of(archive: zipfile.ZipFile | None, name: str) -> bytes:
    """Return one XML part of a workbook, which is empty unless the workbook is XLSX."""
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return b""
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    target = targets.get({sheet.get("name"): sheet.get(_RELATION) for sheet in listed}.get(name))
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}") if target else b""


def _survey(name: str, xml: bytes) -> set[tuple[int, int]]:
    """Find two things that calamine hides.

    It gives a formula's error as an empty cell; the places of those are returned. And it allocates
    the whole rectangle up to the farthest cell, which a tiny file can make larger than memory.
    """
    errors, height, width = set(), 0, 0
    for found in _FILLED_CELL.finditer(xml):
        row, column = int(found[2]), reduce(lambda number, letter: number * 26 + letter - 64, found[1], 0)
        height, width = max(height, row), max(width, column)
        if b't="e"' in found[3]:
            errors.add((row, column))
    if height * width > limits.SHEET_CELLS:
        raise TooLarge(
            f"The sheet {name!r} spans {height:,} rows and {width:,} columns, over the limit of "
            f"{limits.SHEET_CELLS:,} cells. Delete stray cells far from the table, or split it."
        )
    return errors


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return Number(f"{Decimal(f'{cell:.15g}'):f}")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
