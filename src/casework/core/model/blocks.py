"""The blocks of a surface: a screen that an agent describes and Casework draws."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from casework.core.model.records import Record


@dataclass(frozen=True)
class Metric:
    """One figure."""

    title: str
    value: int | float | str | Decimal
    note: str = ""
    type: Literal["metric"] = field(default="metric", init=False)


@dataclass(frozen=True)
class Table:
    """Rows under their fields' names."""

    title: str
    rows: Any
    """The name of one of the agent's datasets, or else dicts, models or dataclasses."""
    type: Literal["table"] = field(default="table", init=False)


@dataclass(frozen=True)
class Chart:
    """Rows, drawn by a Vega-Lite specification that leaves out its `data`."""

    title: str
    rows: Any
    """As for a `Table`."""
    spec: Mapping[str, Any]
    type: Literal["chart"] = field(default="chart", init=False)


@dataclass(frozen=True)
class Text:
    """Markdown. HTML in it is shown as text."""

    markdown: str
    type: Literal["text"] = field(default="text", init=False)


Block = Metric | Table | Chart | Text


class Filter(Record):
    """A control above a dashboard. Its value is passed as the query parameter `filter.NAME`."""

    name: str
    title: str
    type: str
    options: dict[str, str]
    value: str


class Surface(Record):
    title: str
    blocks: list[Block]
    filters: list[Filter] = Field(default=[], exclude_if=operator.not_)
