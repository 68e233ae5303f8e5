"""Finding a table's headings, and which field each of its columns is."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from casework.model.errors import Invalid
from casework.model.fields import Field
from casework.model.text import suggest
from casework.tables.grid import Line, readings

_TITLE_LINES = 20


class Layout(NamedTuple):
    headings: Line
    columns: dict[int, Field]
    lines: list[Line]


def layout_of(content: bytes | str, field: Field, chosen: Mapping[str, str | None]) -> Layout:
    """`chosen` gives some headings their field, or none. The others are matched by name."""
    tried, refusal = _readings(content)
    widest = max((_widest(lines) for lines in tried), key=lambda place: len(place[0][place[1]].cells))
    headings = widest[0][widest[1]].cells
    wanted = field.children or [
        replace(field, name=cell, label=cell, kind="text", required=False) for cell in headings if cell
    ]
    known = _known(wanted, chosen)
    places = [(lines, top) for lines in tried for top in range(min(len(lines), _TITLE_LINES))]
    lines, top = max(
        places, key=lambda place: len({c.name for c in _columns(place[0], place[1], known).values()})
    )
    if not (columns := _columns(lines, top, known)):
        if refusal:
            raise refusal
        required = [column for column in wanted if column.required] or wanted[:1]
        if len(required) == len(headings) == 1:  # a bare list, one item on each line
            items = [line for line in tried[0] if not line.cells[0].startswith("# ")]
            return Layout(tried[0][0], {0: required[0]}, items)
        lines, top = widest
    if len({column.name for column in columns.values()}) < len(columns):
        raise Invalid(f"Line {lines[top].number} has the same heading twice. Rename or remove one column.")
    return Layout(lines[top], columns, [line for line in lines[top + 1 :] if line.cells != lines[top].cells])


def _readings(content: bytes | str) -> tuple[list[list[Line]], Invalid | None]:
    found = list(readings(content))
    refusal = next((reading for reading in found if isinstance(reading, Invalid)), None)
    if not (tried := [reading for reading in found if isinstance(reading, list) and reading]):
        raise refusal or Invalid("The table is empty. Choose a file that has rows.")
    return tried, refusal


def _widest(lines: list[Line]) -> tuple[list[Line], int]:
    return lines, max(range(min(len(lines), _TITLE_LINES)), key=lambda top: len(lines[top].cells))


def _known(wanted: list[Field], chosen: Mapping[str, str | None]) -> dict[str, Field | None]:
    """Each field under its plain names, and under the exact headings that were chosen for it."""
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


def _columns(lines: list[Line], top: int, known: Mapping[str, Field | None]) -> dict[int, Field]:
    matches = (known.get(f"={cell}", known.get(_plain(cell))) for cell in lines[top].cells)
    return {index: column for index, column in enumerate(matches) if column is not None}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold()).removesuffix("s") or heading
