"""Draw a chart as an image.

Vega runs in a process of its own: it holds Python's lock while it works, and takes 100 MB that are given back
when it has been idle. In the page the chart is an `<img>`, in which nothing can run or load.
"""

import asyncio
import base64
import contextlib
import copy
import json
import subprocess
import sys
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from casework.core.model.blocks import Chart
from casework.core.model.errors import Unavailable

_FEW = 100
_INK, _LINE = "#5f677b", "#e2e5ec"
_DARK = (
    "<style>@media (prefers-color-scheme: dark) {"
    f'[fill="{_INK}"] {{fill: #9aa2b7}} [stroke="{_LINE}"] {{stroke: #2b3142}}'
    "}</style>"
)
_LABELS = {
    "labelColor": _INK,
    "titleColor": _INK,
    "labelFontSize": 12,
    "titleFontSize": 12,
    "titleFontWeight": 500,
}
_THEME = {
    "background": "transparent",
    "font": "Inter, Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "mark": {"color": "#5b70f0"},
    "text": {"color": _INK},
    "title": {"color": _INK},
    "header": _LABELS,
    "legend": _LABELS,
    "axis": _LABELS | {"gridColor": _LINE, "domainColor": _LINE, "tickColor": _LINE},
    "range": {"category": ["#5b70f0", "#27ae70", "#f0a92e", "#e5484d", "#9b6bdf", "#2aa9c2", "#a3aabb"]},
}


class _ChartProcess:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def paint(self, spec: str) -> dict[str, str]:
        with self._lock:
            # The process may be ending just now, having been idle.
            answer = self._ask(self._process, spec) if self._process else b""
            if not answer:
                command = [sys.executable, "-P", str(Path(__file__).with_name("chart_process.py"))]
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env={"TZ": "UTC"},
                    start_new_session=True,
                )
                answer = self._ask(self._process, spec)
        painted: dict[str, str] = json.loads(answer or '{"error": "it takes too long or too much memory"}')
        return painted

    def _ask(self, process: subprocess.Popen[bytes], spec: str) -> bytes:
        answer = b""
        with contextlib.suppress(OSError):
            if process.stdin and process.stdout:
                process.stdin.write(f"{spec}\n".encode())
                process.stdin.flush()
                answer = process.stdout.readline()
        if not answer:
            self._process = None
            with contextlib.suppress(OSError), process:
                process.kill()
        return answer


_render = lru_cache(maxsize=64)(_ChartProcess().paint)


def _with_whole_ticks(chart: Chart) -> dict[str, Any]:
    """Give an axis of small whole numbers, such as a count of people, no tick between two of them."""
    spec = copy.deepcopy(dict(chart.spec))
    encoding = spec.get("encoding")
    for channel in (encoding.get("x"), encoding.get("y")) if isinstance(encoding, dict) else ():
        if not isinstance(channel, dict) or not isinstance(axis := channel.get("axis", {}), dict):
            continue
        values = [row.get(str(channel.get("field"))) or 0 for row in chart.rows]
        is_whole = channel.get("type") == "quantitative" and all(it in range(_FEW) for it in values)
        if channel.get("aggregate") == "count" or (is_whole and channel.get("aggregate") in (None, "sum")):
            between = {"condition": {"test": "datum.value % 1", "value": 0}, "value": 1}
            hidden = dict.fromkeys(("tickOpacity", "gridOpacity"), between)
            channel["axis"] = {
                "labelExpr": "datum.value % 1 ? '' : format(datum.value, ',')",
                **hidden,
                **axis,
            }
    return spec


async def image_of(chart: Chart) -> str:
    """Draw a chart, and return it as a `data:` URL."""
    size = {"width": 420, "height": 190} if chart.spec.keys() & {"mark", "layer"} else {}
    spec = {**size, "config": _THEME, **_with_whole_ticks(chart), "data": {"values": chart.rows}}
    painted = await asyncio.to_thread(_render, json.dumps(spec))
    if "error" in painted:
        raise Unavailable(
            f"This chart cannot be drawn: {painted['error']}. Check its Vega-Lite specification."
        )
    svg = painted["svg"].replace(">", f">{_DARK}", 1)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
