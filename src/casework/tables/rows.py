"""From a table's cells to the list that a form's field asks for."""

import contextlib
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from casework.model import limits
from casework.model.errors import FieldError, Invalid, TooLarge
from casework.model.fields import Field
from casework.tables.cells import NUMERIC, Habits, value_of
from casework.tables.grid import Line, readings
from casework.tables.numbers import read_number

_TITLE_LINES = 20
_CENT = Decimal("0.01")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totaal|totale):?", re.IGNORECASE)


class _Layout(NamedTuple):
    columns: dict[int, Field]
    width: int
    """How many cells a row may have."""
    lines: list[Line]


def list_field(form: Field) -> Field:
    """The field that a table fills: the form's one list of rows, or else its one list."""
    for kind in ("rows", "lines"):
        found = [field for field in form.children if field.kind == kind]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise Invalid("A table fills a launch form's one list, and this form has none or several. Give JSON.")


def read_rows(content: bytes | str, field: Field) -> list[Any]:
    """Read a CSV, TSV or Excel file, or pasted cells. Columns are found by their headings."""
    layout = _layout(content, field)
    if not layout.lines:
        raise Invalid("The table has headings and no rows. Add its rows.")
    if len(layout.lines) > limits.TABLE_ROWS:
        raise TooLarge(f"A table has at most {limits.TABLE_ROWS:,} rows. Split it.")
    spelled = [
        index for index, column in layout.columns.items() if column.kind in (*NUMERIC, "date", "datetime")
    ]
    habits = Habits.shown_by([line.cell(index) for line in layout.lines for index in spelled])
    lines = layout.lines[:-1] if _ends_with_total(layout.lines) else layout.lines
    faults: list[FieldError] = []
    rows = [_row(line, layout, habits, faults) for line in lines]
    if faults:
        raise Invalid.listing("The table cannot be read", faults)
    return rows if field.kind == "rows" else [row[field.children[0].name] for row in rows]


def _layout(content: bytes | str, field: Field) -> _Layout:
    tried: list[list[Line]] = []
    refusal = None
    for reading in readings(content):
        if isinstance(reading, Invalid):
            refusal = reading
        elif reading:
            tried.append(reading)
    if not tried:
        raise refusal or Invalid("The table is empty. Choose a file that has rows.")
    wanted = field.children
    if not wanted:  # rows of any shape
        lines = max(tried, key=lambda lines: max(len(line.cells) for line in lines[:_TITLE_LINES]))
        widest = max(lines[:_TITLE_LINES], key=lambda line: len(line.cells))
        wanted = [
            replace(field, name=cell, label=cell, kind="text", required=False)
            for cell in widest.cells
            if cell
        ]
    layouts = [_under(lines, top, wanted) for lines in tried for top in range(min(len(lines), _TITLE_LINES))]
    best = max(layouts, key=lambda layout: len(layout.columns))
    required = [column for column in wanted if column.required] or wanted[:1]
    if not best.columns and refusal:
        raise refusal
    if (
        not best.columns
        and len(required) == 1
        and all(len(line.cells) == 1 for line in tried[0][:_TITLE_LINES])
    ):
        # A bare list, one item on each line.
        return _Layout({0: required[0]}, 1, [line for line in tried[0] if not line.cells[0].startswith("# ")])
    if missing := [
        c.name for c in required if c not in best.columns.values() and (c.required or not best.columns)
    ]:
        raise Invalid(
            f"The table has no column {missing[0]!r}. Put headings above its rows: "
            f"{', '.join(column.name for column in wanted)}."
        )
    return best


def _under(lines: list[Line], top: int, wanted: list[Field]) -> _Layout:
    """The layout if line `top` holds the headings."""
    known = {_plain(name): column for column in wanted for name in (column.label, column.name)}
    headings = lines[top].cells
    columns = {index: known[_plain(cell)] for index, cell in enumerate(headings) if _plain(cell) in known}
    if len({column.name for column in columns.values()}) < len(columns) and len(set(headings)) > 1:
        raise Invalid(f"Line {lines[top].number} has the same heading twice. Rename or remove one column.")
    return _Layout(
        columns,
        len(headings),
        [line for line in lines[top + 1 :] if line.cells != headings] if columns else [],
    )


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold()).removesuffix("s") or heading


def _ends_with_total(lines: list[Line]) -> bool:
    """The word is not enough, since it may be an item's name: a column must add up too."""
    *items, last = lines
    if not any(map(_TOTAL.fullmatch, last.cells)):
        return False
    for index in range(len(last.cells)):
        cells = [line.cell(index) for line in items if line.cell(index)]
        mark, currency, _ = Habits.shown_by([*cells, last.cell(index)])
        with contextlib.suppress(ValueError):
            total = read_number(last.cell(index), mark, currency)
            if total and abs(sum(read_number(cell, mark, currency) for cell in cells) - total) < _CENT:
                return True
    return False


def _row(line: Line, layout: _Layout, habits: Habits, faults: list[FieldError]) -> dict[str, Any]:
    if len(line.cells) > layout.width:
        advice = (
            "has more cells than there are headings; put quotation marks around text with a separator in it"
        )
        faults.append(FieldError(f"line {line.number}", advice))
    row = {}
    for index, column in layout.columns.items():
        text = line.cell(index)
        try:
            if text:
                row[column.name] = value_of(column, text, habits)
            elif column.required and not column.nullable:
                raise ValueError("it is empty")
            elif column.required:
                row[column.name] = None
        except ValueError as error:
            faults.append(FieldError(f"line {line.number}, {column.name}", str(error)))
    return row
