"""Turn a form's values into the text of its controls. A control's name is `v.` and its field's path."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from casework.core.model import json_text
from casework.core.model.fields import Field

ABSENT: Any = object()


def controls_of(field: Field, value: Any = ABSENT) -> Iterator[tuple[str, str]]:
    value = field.default if value is ABSENT else value
    if field.kind == "group":
        for child in field.children:
            yield from controls_of(child, part_of(value, child))
    else:
        yield from ((f"v.{field.path}", text) for text in texts_of(field, value))


def part_of(value: Any, child: Field) -> Any:
    return value.get(child.name, ABSENT) if isinstance(value, dict) else ABSENT


def texts_of(field: Field, value: Any) -> list[str]:
    """Return the texts of a field's control: one for each box that is ticked, or else a single one."""
    if value is None or value in ([], {}) or field.kind == "secret":
        return []
    if isinstance(value, list):
        if field.kind in ("choices", "files"):
            return list(map(_text, value))
        if field.kind == "lines":
            return ["\n".join(map(_text, value))]
        if field.kind == "rows" and all(isinstance(row, dict) for row in value):
            return [_as_cells(field, value)]
    return [_text(value)]


def shown_as(field: Field, text: str) -> str:
    """Return the words that the form shows for one of a control's values."""
    labels = {"True": "Yes", "False": "No"} if field.kind == "boolean" else field.schema.get("x-labels", {})
    return str(labels.get(text, text))


def _as_cells(field: Field, rows: list[dict[str, Any]]) -> str:
    names = list(
        dict.fromkeys([*(column.name for column in field.children), *(name for row in rows for name in row)])
    )
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([names, *([_text(row.get(name)) for name in names] for row in rows)])
    return text.getvalue()


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json_text.dump(value)
    return "" if value is None else str(value).replace("\r\n", "\n")
