"""Write rows as CSV or XLSX, so that a spreadsheet shows text as text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import IO, Any, Literal

from casework.core.model import json_text
from casework.core.model.clock import iso_text

Format = Literal["csv", "xlsx"]
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)'*\s*[-=+@]|[\t\r]")
_EXACT = 10**15
_FIRST_EXCEL_DAY = date(1900, 3, 1)


def write_table(file: IO[bytes], format: Format, rows: Iterable[Sequence[Any]]) -> None:
    """Write rows to a file. The first row is the headings."""
    (_write_csv if format == "csv" else _write_xlsx)(file, rows)


def _write_csv(file: IO[bytes], rows: Iterable[Sequence[Any]]) -> None:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # The mark tells Excel that this is UTF-8.
    writer = csv.writer(text)
    for row in rows:
        cells = map(_as_text, row)
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    text.detach()


def _write_xlsx(file: IO[bytes], rows: Iterable[Sequence[Any]]) -> None:
    from xlsxwriter import Workbook  # This is slow to import and seldom needed.

    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": 'yyyy-mm-dd hh:mm:ss "UTC"'})
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            if number == 0:
                sheet.set_column(0, len(row), 22)
            for column, cell in enumerate(row):
                if isinstance(cell, bool):
                    sheet.write_boolean(number, column, cell)
                elif isinstance(cell, int | float | Decimal) and -_EXACT < cell < _EXACT:
                    sheet.write_number(number, column, cell)
                elif isinstance(cell, datetime):
                    sheet.write_datetime(number, column, cell.astimezone(UTC).replace(tzinfo=None), moment)
                elif isinstance(cell, date) and cell >= _FIRST_EXCEL_DAY:
                    sheet.write_datetime(number, column, cell, day)
                elif cell is not None:
                    sheet.write_string(number, column, _as_text(cell), None if number else bold)


def _as_text(cell: Any) -> str:
    if isinstance(cell, date):
        return iso_text(cell) if isinstance(cell, datetime) else cell.isoformat()
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    return cell if isinstance(cell, str) else "" if cell is None else json_text.dump(cell)
