"""Find a table's headings, and which field each of its columns is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from casework.core.model.errors import Invalid
from casework.core.model.fields import Field
from casework.core.model.text import suggest
from casework.spreadsheets.grid import Line, readings

_TITLE_LINES = 20


class Layout(NamedTuple):
    headings: Line
    columns: dict[int, Field]
    lines: list[Line]


class _Start(NamedTuple):
    headings: Line
    below: Iterator[Line]
    """These are the lines after the headings. They are read only for the start that is chosen."""


def layout_of(content: bytes | str, field: Field, chosen: Mapping[str, str | None]) -> Layout:
    """Find a table's headings and their fields.

    `chosen` gives some headings their field, or none, and the others are matched by name.
    """
    starts, refusal = _starts(content)
    widest = max(starts, key=lambda start: len(start.headings.cells))
    wanted = field.children or [
        replace(field, name=cell, label=cell, kind="text", required=False)
        for cell in widest.headings.cells
        if cell
    ]
    known = _known(wanted, chosen)
    best = max(
        starts, key=lambda start: len({column.name for column in _columns(start.headings, known).values()})
    )
    if not (columns := _columns(best.headings, known)):
        if refusal:
            raise refusal
        required = [column for column in wanted if column.required] or wanted[:1]
        if len(required) == len(widest.headings.cells) == 1:
            # The file may be a bare list, with one item on each line.
            items = [line for line in (best.headings, *best.below) if not line.cells[0].startswith("# ")]
            return Layout(best.headings, {0: required[0]}, items)
        best = widest
    if len({column.name for column in columns.values()}) < len(columns):
        raise Invalid(f"Line {best.headings.number} has the same heading twice. Rename or remove one column.")
    return Layout(best.headings, columns, [line for line in best.below if line.cells != best.headings.cells])


def _starts(content: bytes | str) -> tuple[list[_Start], Invalid | None]:
    """Return every line that could hold the headings, and why a way of reading failed if one did."""
    starts, refusal = [], None
    for lines in readings(content):
        try:
            top = list(islice(lines, _TITLE_LINES))
        except Invalid as error:
            refusal = error
        else:
            starts += [_Start(line, chain(top[index + 1 :], lines)) for index, line in enumerate(top)]
    if not starts:
        raise refusal or Invalid("The table is empty. Choose a file that has rows.")
    return starts, refusal


def _known(wanted: list[Field], chosen: Mapping[str, str | None]) -> dict[str, Field | None]:
    """Return each field under its plain names, and under the exact headings that were chosen for it."""
    fields = {column.name: column for column in wanted}
    picked = [name for name in chosen.values() if name]
    for name in picked:
        if name not in fields:
            raise Invalid(f"There is no field {name!r} to match a column to. {suggest(name, fields)}")
        if picked.count(name) > 1:
            raise Invalid(f"Two columns are matched to {name!r}. Leave one out.")
    free = [column for column in wanted if column.name not in picked]
    known: dict[str, Field | None] = {_plain(name): it for it in free for name in (it.label, it.name)}
    return known | {f"={heading}": fields.get(name or "") for heading, name in chosen.items()}


def _columns(headings: Line, known: Mapping[str, Field | None]) -> dict[int, Field]:
    matches = (known.get(f"={cell}", known.get(_plain(cell))) for cell in headings.cells)
    return {index: column for index, column in enumerate(matches) if column is not None}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold()).removesuffix("s") or heading
