"""Turn the figures of a job or a mission into the same blocks that an agent's dashboard has."""

from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

from casework.core.model.blocks import Block, Chart, Metric, Surface, Table
from casework.core.model.money import as_text, cost_text, same_precision
from casework.core.model.status import ENDED
from casework.core.model.text import duration
from casework.features.analytics.models import Analytics

_FEWEST_PERIODS = 12


def as_surface(figures: Analytics, zone: ZoneInfo) -> Surface:
    total, ended = sum(figures.counts.values()), sum(figures.counts[status] for status in ENDED)
    waited = sum(wait.total_seconds for wait in figures.waits)
    blocks: list[Block] = [
        Metric(
            "Progress",
            f"{ended * 100 // total}%" if total else "None",
            f"{ended:,} of {total:,} cases have ended",
        ),
        Metric("Throughput", _rate(figures.cases_per_hour), "cases, from the first start to the last end"),
        Metric("Cost", cost_text(figures.cost, figures.unpriced)),
        Metric("Cost per case", "Unknown")
        if figures.unpriced
        else Metric(
            "Cost per case", as_text(figures.mean_case_cost), f"at most {as_text(figures.most_case_cost)}"
        ),
        Metric("Waiting for people", duration(waited) if waited else "None", "all questions together"),
    ]
    dollars = same_precision(it.cost for it in figures.dearest_steps)
    tables = {
        "Most expensive steps": [
            {
                "step": it.title,
                "runs": it.runs,
                "cost": dollars(it.cost),
                "each": as_text(it.cost / max(it.runs, 1)),
            }
            for it in figures.dearest_steps
        ],
        "Slowest steps": [
            {
                "step": it.title,
                "runs": it.runs,
                "mean": duration(it.mean_seconds),
                "longest": duration(it.most_seconds),
            }
            for it in figures.slowest_steps
        ],
        "Time spent waiting for people": [
            {
                "question": it.title,
                "asked": it.count,
                "open": it.open,
                "mean": duration(it.mean_seconds),
                "total": duration(it.total_seconds),
            }
            for it in figures.waits
        ],
    }
    return Surface(
        title="Analytics",
        blocks=[*blocks, *_charts(figures, zone), *(Table(k, v) for k, v in tables.items() if v)],
    )


def _rate(per_hour: float | None) -> str:
    if per_hour is None:
        return "None"
    rates = ((per_hour / 3_600, "s"), (per_hour / 60, "min"), (per_hour, "h"), (per_hour * 24, "day"))
    rate, unit = next((pair for pair in rates if pair[0] >= 1), rates[-1])
    return f"{rate:,.{0 if rate >= 10 else 1}f} / {unit}"


def _charts(figures: Analytics, zone: ZoneInfo) -> list[Chart]:
    size = timedelta(seconds=figures.period_seconds)
    # Charts are drawn in UTC, so they are given the times that the reader's clock showed, without an offset.
    periods = [
        it.model_copy(update={"at": it.at.astimezone(zone).replace(tzinfo=None)}) for it in figures.periods
    ]
    if not periods:
        return []
    span = [periods[0].at, max(periods[-1].at + size, periods[0].at + _FEWEST_PERIODS * size)]
    labels = (
        "%H:%M:%S" if size < timedelta(minutes=1) else "%d %b %H:%M" if size < timedelta(hours=6) else "%d %b"
    )
    time = {
        "field": "from",
        "type": "temporal",
        "title": zone.key,
        "scale": {"domain": [moment.replace(tzinfo=UTC).timestamp() * 1000 for moment in span]},
        "axis": {"grid": False, "tickCount": 4, "format": labels},
    }
    charts = []
    for title, name, digits in (("Cases ended", "cases", ",d"), ("Cost", "cost", "$,.4~f")):
        rows = [
            {"from": it.at.isoformat(), "to": (it.at + size).isoformat(), name: float(getattr(it, name))}
            for it in periods
            if getattr(it, name)
        ]
        axis = {"format": digits, "tickCount": 4}
        amount = {"field": name, "type": "quantitative", "title": None, "axis": axis}
        encoding = {"x": time, "x2": {"field": "to"}, "y": amount, "y2": {"datum": 0}}
        if rows:
            spec = {"mark": {"type": "rect", "xOffset": 1}, "encoding": encoding}
            charts.append(Chart(f"{title}, per {duration(size.total_seconds())}", rows, spec))
    return charts
