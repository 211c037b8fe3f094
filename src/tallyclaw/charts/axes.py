"""The axes and legends of a chart in Vega-Lite, and the room that their labels take."""

import math
from datetime import datetime
from typing import Any

from rich.cells import cell_len

from tallyclaw.charts.plot import Panel, Plot
from tallyclaw.charts.theme import PALETTE

Spec = dict[str, Any]

WIDTH, HEIGHT = 640, 340
_CHARACTER = 6.8
"""The width of an average character of a label, in pixels."""
_COMPACT = "replace(format(datum.value, '~s'), 'G', 'B')"


def category_axis(labels: list[str], title: str, *, flat: bool, width: float, may_skip: bool = True) -> Spec:
    axis: Spec = {"title": None if flat else title or None, "ticks": False, "labelPadding": 8, "labelLimit": 300}
    if not flat:
        step = math.ceil((widest_of(labels) + 4) * len(labels) / width)
        axis["labelAngle"] = 0 if may_skip or step == 1 else -40
        if may_skip and step > 1:
            axis["values"] = labels[::step]
    return {"field": "x", "type": "nominal", "scale": {"domain": labels}, "axis": axis}


def position_axis(plot: Plot, panel: Panel) -> Spec:
    title = plot.x_title if panel is plot.panels[-1] else ""
    if plot.x_scale == "dates":
        axis = {"title": title or None, "grid": False, **_date_ticks(plot, panel)}
        return {"field": "x", "type": "temporal", "scale": {"type": "utc", "padding": 12}, "axis": axis}
    if plot.x_scale != "numbers":
        return category_axis(plot.labels, title, flat=False, width=WIDTH, may_skip=plot.x_scale == "periods")
    places = [point.x for point in panel.points if isinstance(point.x, float)]
    axis = {"title": title or None, "grid": False, "tickCount": 12, **number_format(places)}
    if all(place.is_integer() for place in places):
        axis["tickMinStep"] = 1
        if not any("," in label for label in plot.labels):
            axis["format"] = "d"
    return {"field": "x", "type": "quantitative", "scale": {"zero": False, "nice": False, "padding": 12}, "axis": axis}


def _date_ticks(plot: Plot, panel: Panel) -> Spec:
    """Ticks that are never finer than the dates themselves."""
    moments = [point.x for point in panel.points if isinstance(point.x, datetime)]
    days = (max(moments) - min(moments)).total_seconds() / 86_400
    if plot.date_format == "%Y" or days > 5 * 366:
        step = next((step for step in (1, 2, 5, 10, 20, 50) if days / 366 / step <= 12), 100)
        return {"tickCount": {"interval": "year", "step": step}, "format": "%Y"}
    if plot.date_format == "%b %Y" or days > 100:
        step = next(step for step in (1, 2, 3, 6) if days / 31 / step <= 12)
        return {"tickCount": {"interval": "month", "step": step}, **_two_lines("%b", "%Y")}
    if plot.date_format == "%Y-%m-%d" or days > 4:
        ticks = {"interval": "day", "step": 1} if days <= 14 else {"interval": "week", "step": 1}
        return {"tickCount": ticks, **_two_lines("%-d %b", "%Y")}
    return {"tickCount": 8, **_two_lines("%H:%M" if days > 0.01 else "%H:%M:%S", "%-d %b %Y")}


def _two_lines(fine: str, coarse: str) -> Spec:
    return {"labelExpr": f"[utcFormat(datum.value, '{fine}'), utcFormat(datum.value, '{coarse}')]"}


def measure_axis(panel: Panel) -> Spec:
    axis = {"title": panel.title, "tickCount": 5, "domain": False, "ticks": False, **number_format(panel.values)}
    if all(value.is_integer() for value in panel.values):
        axis["tickMinStep"] = 1
    return {"field": "y", "type": "quantitative", "axis": axis}


def number_format(values: list[float]) -> Spec:
    return {"labelExpr": _COMPACT} if 1e5 <= max(map(abs, values), default=0) < 1e15 else {"format": ",.12~g"}


def series_colours(plot: Plot, panel: Panel) -> Spec:
    if panel.series == [""]:
        return {}
    legend = {"title": plot.series_title or None, "columns": max(1, int(WIDTH // (widest_of(panel.series) + 40)))}
    return {"color": {"field": "series", "scale": {"domain": panel.series, "range": PALETTE}, "legend": legend}}


def widest_of(texts: list[str]) -> float:
    return _CHARACTER * max(map(cell_len, texts), default=0)
