"""A surface as `surface.html` draws it."""

import itertools
from typing import NamedTuple

from casework.core.model.blocks import Block, Chart, Metric, Surface
from casework.core.model.errors import Unavailable
from casework.web.charts import image_of


class Panel(NamedTuple):
    blocks: list[Block]
    """A panel has one block, or several metrics side by side."""
    image: str = ""
    fault: str = ""


async def panels_of(surface: Surface) -> list[Panel]:
    panels = []
    for are_metrics, group in itertools.groupby(surface.blocks, lambda block: isinstance(block, Metric)):
        blocks = list(group)
        panels += [Panel(blocks)] if are_metrics else [await _panel(block) for block in blocks]
    return panels


async def _panel(block: Block) -> Panel:
    try:
        return Panel([block], await image_of(block) if isinstance(block, Chart) and block.rows else "")
    except Unavailable as error:
        return Panel([block], fault=str(error))
