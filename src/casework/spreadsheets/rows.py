"""Turn a table's cells into the list that a form's field asks for."""

import contextlib
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from casework.core.model import limits
from casework.core.model.errors import FieldError, Invalid, TooLarge
from casework.core.model.fields import Field
from casework.spreadsheets.ambiguity import Ambiguous, TwoWays
from casework.spreadsheets.cells import NUMERIC, LocaleHints, Reader, reader_of
from casework.spreadsheets.grid import Line
from casework.spreadsheets.layout import Layout, layout_of
from casework.spreadsheets.numbers import read_number

_CENT = Decimal("0.01")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totaal|totale):?", re.IGNORECASE)


class Choices(BaseModel):
    """What a person has said about a table."""

    model_config = ConfigDict(extra="forbid")

    columns: dict[str, str | None] = {}
    """This gives each heading its field, or null to leave the column out."""
    date_order: Literal["day-first", "month-first"] | None = None
    decimal_mark: Literal["point", "comma"] | None = None


@dataclass
class Reading:
    """A table as far as it could be read."""

    columns: dict[str, str | None]
    rows: dict[int, dict[str, Any]] = field(default_factory=dict)
    """These are the rows without a fault, by line. An empty cell is left out."""
    faults: list[FieldError] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)
    """This gives, for each choice that has to be made, a cell that shows why."""


def list_field(form: Field) -> Field:
    """Return the field that a table fills: the form's one list of rows, or else its one list."""
    for kind in ("rows", "lines"):
        found = [field for field in form.children if field.kind == kind]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise Invalid("A table fills a launch form's one list, and this form has none or several. Give JSON.")


def read_rows(content: bytes | str, field: Field, choices: Choices | None = None) -> list[Any]:
    """Return every row, or raise an error with every fault."""
    reading = read_table(content, field, choices or Choices())
    if reading.faults:
        raise Invalid.listing("The table cannot be read", reading.faults)
    if reading.doubts:
        raise Ambiguous(reading.doubts)
    rows = list(reading.rows.values())
    return rows if field.kind == "rows" else [row[field.children[0].name] for row in rows]


def read_table(content: bytes | str, field: Field, choices: Choices) -> Reading:
    """Read a CSV, TSV or Excel file, or pasted cells."""
    layout = layout_of(content, field, choices.columns)
    matched = {index: column.name for index, column in layout.columns.items()}
    is_bare = layout.lines[:1] == [layout.headings]
    headings = enumerate(layout.headings.cells)
    reading = Reading({cell: None if is_bare else matched.get(index) for index, cell in headings if cell})
    lacking = [c for c in field.children if c.name not in matched.values() and (c.required or not matched)]
    if lacking:
        advice = f"Put headings above its rows: {', '.join(column.name for column in field.children)}"
        reading.faults.append(FieldError("", f"It has no column {lacking[0].name!r}. {advice}."))
        return reading
    if not layout.lines:
        raise Invalid("The table has headings and no rows. Add its rows.")
    if len(layout.lines) > limits.TABLE_ROWS:
        raise TooLarge(f"A table has at most {limits.TABLE_ROWS:,} rows. Split it.")
    hints = _habits(layout, choices)
    readers = {index: reader_of(column, hints) for index, column in layout.columns.items()}
    for line in layout.lines[:-1] if _ends_with_total(layout.lines) else layout.lines:
        _read_line(line, layout, readers, reading)
    return reading


def _habits(layout: Layout, choices: Choices) -> LocaleHints:
    spelled = [index for index, it in layout.columns.items() if it.kind in (*NUMERIC, "date", "datetime")]
    hints = LocaleHints.shown_by({line.cell(index) for line in layout.lines for index in spelled})
    if choices.date_order is not None:
        hints = hints._replace(day_first=choices.date_order == "day-first")
    if choices.decimal_mark is not None:
        hints = hints._replace(decimal_mark="." if choices.decimal_mark == "point" else ",")
    return hints


def _ends_with_total(lines: list[Line]) -> bool:
    """Return whether the last line is a total.

    The word is not enough, since it may be an item's name, so a column must add up too.
    """
    *items, last = lines
    if not any(map(_TOTAL.fullmatch, last.cells)):
        return False
    for index in range(len(last.cells)):
        cells = [line.cell(index) for line in items if line.cell(index)]
        mark, currency, _ = LocaleHints.shown_by([*cells, last.cell(index)])
        with contextlib.suppress(ValueError):
            total = read_number(last.cell(index), mark, currency)
            if total and abs(sum(read_number(cell, mark, currency) for cell in cells) - total) < _CENT:
                return True
    return False


def _read_line(line: Line, layout: Layout, readers: dict[int, Reader], reading: Reading) -> None:
    row, whole = {}, len(line.cells) <= len(layout.headings.cells)
    if not whole:
        advice = (
            "has more cells than there are headings; put quotation marks around text with a separator in it"
        )
        reading.faults.append(FieldError(f"line {line.number}", advice))
    for index, column in layout.columns.items():
        try:
            if text := line.cell(index):
                row[column.name] = readers[index](text)
            elif column.required and not column.nullable:
                raise ValueError("it is empty")
            elif column.required:
                row[column.name] = None
        except TwoWays as doubt:
            whole = False
            reading.doubts.setdefault(doubt.choice, text)
        except ValueError as error:
            whole = False
            reading.faults.append(FieldError(f"line {line.number}, {column.name}", str(error)))
    if whole:
        reading.rows[line.number] = row
