"""A chart as Vega-Lite.

Vega-Lite pastes field names and field titles into expressions. So the data has fixed field names, and the user's text
appears only where it is taken literally: in data, in domains, and in the titles of the chart, its axes and legends.
"""

import math
import textwrap
from datetime import datetime
from typing import Any

from rich.cells import cell_len

from tallyclaw.charts.axes import (
    HEIGHT,
    WIDTH,
    Spec,
    category_axis,
    measure_axis,
    number_format,
    position_axis,
    series_colours,
    widest_of,
)
from tallyclaw.charts.chart import Chart, Kind
from tallyclaw.charts.filling import fill
from tallyclaw.charts.limits import names_its_points
from tallyclaw.charts.plot import Panel, Plot, Point
from tallyclaw.charts.theme import CONFIG, IN_THE_DARK, MUTED, PALETTE, WARNING
from tallyclaw.evidence.results import Result

_BESIDE_THE_PLOT = 130
_USERS_TEXT = ("data", "domain", "sort", "subtitle", "values")


def vega_lite(chart: Chart, result: Result) -> Spec:
    plot = fill(chart, result)
    side_by_side = _lies_flat(plot) and chart.x is not None
    panels = [_panel(plot, panel) for panel in plot.panels]
    if len(panels) == 1:
        body = panels[0]
    else:
        colours = "shared" if plot.series_title else "independent"
        body = {"hconcat" if side_by_side else "vconcat": panels, "resolve": {"scale": {"color": colours}}}
    remarks = [plot.warning, *plot.notes] if plot.warning else plot.notes
    title: Spec = {"text": _wrapped(plot.title, 72)}
    if remarks:
        title |= {"subtitle": remarks, "subtitleColor": WARNING if plot.warning else MUTED}
    return {"$schema": "https://vega.github.io/schema/vega-lite/v6.json", "title": title, **body, "config": CONFIG}


def for_a_page(chart: Chart, result: Result, *, width: int, is_dark: bool) -> Spec:
    """To fill a card of that width, on the page's own background."""

    def adapted(part: Any, key: str = "") -> Any:
        if isinstance(part, dict):
            return {name: each if name in _USERS_TEXT else adapted(each, name) for name, each in part.items()}
        if isinstance(part, list):
            return [adapted(each, key) for each in part]
        if key == "width" and isinstance(part, int):
            return max(round(part * (width - _BESIDE_THE_PLOT) / WIDTH), 120)
        is_colour = is_dark and isinstance(part, str) and key != "title"
        return IN_THE_DARK.get(part, part) if is_colour else part

    spec = adapted(vega_lite(chart, result))
    spec["config"] |= {"background": "transparent", "padding": 4}
    spec["config"]["title"] |= {"fontSize": 14, "offset": 12}
    return dict(spec)


def _panel(plot: Plot, panel: Panel) -> Spec:
    draw = {
        Kind.BAR: _bars,
        Kind.STACKED_BAR: _bars,
        Kind.LINE: _lines,
        Kind.AREA: _lines,
        Kind.SCATTER: _scatter,
        Kind.HISTOGRAM: _histogram,
        Kind.PIE: _pie,
        Kind.HEATMAP: _heatmap,
    }[plot.kind]
    height = max(HEIGHT // len(plot.panels), 170)
    data = {"values": [_datum(panel, point) for point in panel.points]}
    spec: Spec = {"width": WIDTH, "height": height, "data": data} | draw(plot, panel)
    spec["encoding"] |= {"tooltip": {"field": "about"}, "description": {"field": "about"}}
    return spec


def _datum(panel: Panel, point: Point) -> Spec:
    text = panel.spell(point.value)
    datum = {
        # Dates are drawn in UTC, so that the viewer's zone cannot shift them.
        "x": f"{point.x.isoformat(timespec='milliseconds')}Z" if isinstance(point.x, datetime) else point.x,
        "y": None if point.value is None else float(point.value),
        "series": point.series,
        "text": text,
        "about": f"{', '.join(filter(None, [point.label, point.series]))}: {text}",
    }
    return datum if point.x_end is None else datum | {"x_end": point.x_end}


def _bars(plot: Plot, panel: Panel) -> Spec:
    flat, stacked = _lies_flat(plot), plot.kind is Kind.STACKED_BAR
    along, across = ("x", "y") if flat else ("y", "x")
    labels = plot.labels if plot.x_title else [point.label for point in panel.points]
    abreast = 1 if stacked else max(len(each.series) for each in plot.panels)
    widest = widest_of([panel.spell(point.value) for point in panel.points])
    width = WIDTH if not flat else 520 if len(plot.panels) == 1 or not plot.x_title else 300
    if not flat:
        width = min(WIDTH, max(400, 110 * len(labels) * abreast))
    labelled = not stacked and (flat or widest <= 0.85 * width / len(labels) / abreast)

    category = category_axis(labels, plot.x_title, flat=flat, width=width)
    if flat and plot.x_title and panel is not plot.panels[0]:
        category["axis"] = None
    measure = measure_axis(panel) | {"stack": "zero" if stacked else None}
    if labelled:
        measure["scale"] = {"domain": _with_room(panel.values, (widest + 6) / width if flat else 0.07), "nice": False}
    encoding = {across: category, along: measure, **series_colours(plot, panel)}
    if not stacked and len(panel.series) > 1:
        encoding[f"{across}Offset"] = {"field": "series", "scale": {"domain": panel.series, "paddingInner": 0.08}}
    layers = [{"mark": "bar"}, *(_bar_labels(along) if labelled else [])]
    if min(panel.values, default=0) < 0:
        layers.append(_zero_line(along))
    spec: Spec = {"width": width, "encoding": {}, "layer": [_over(layer, encoding) for layer in layers]}
    if flat:
        spec["height"] = len(labels) * (20 * abreast + (14 if len(labels) <= 12 else 4))
    return spec


def _over(layer: Spec, encoding: Spec) -> Spec:
    return layer if "data" in layer else layer | {"encoding": encoding | layer.get("encoding", {})}


def _bar_labels(along: str) -> list[Spec]:
    """Each value at the end of its bar; where there is none, words to say so, lest it be taken for zero."""
    after, before = ({"align": "left", "dx": 5}, {"align": "right", "dx": -5})
    if along == "y":
        after, before = {"baseline": "bottom", "dy": -4}, {"baseline": "top", "dy": 4}
    return [
        {
            "transform": [{"calculate": "isValid(datum.y) ? datum.y : 0", "as": "y"}, {"filter": side}],
            "mark": {"type": "text", "aria": False, **place},
            "encoding": {"text": {"field": "text"}, "color": {"value": CONFIG["text"]["color"]}},
        }
        for side, place in (("datum.y >= 0", after), ("datum.y < 0", before))
    ]


def _zero_line(along: str) -> Spec:
    return {"data": {"values": [{}]}, "mark": {"type": "rule", "color": MUTED}, "encoding": {along: {"datum": 0}}}


def _with_room(values: list[float], share: float) -> list[float]:
    """A domain that leaves this share of the axis free for labels beyond the bars."""
    low, high = min([0, *values]), max([0, *values])
    share = min(share, 0.3)
    room = (high - low or 1) * share / (1 - share * (1 + (low < 0)))
    return [low - room if low < 0 else 0, high + room if high or not low or 0 in values else 0]


def _lies_flat(plot: Plot) -> bool:
    """Bars lie flat unless they follow time, or are few with short names."""
    if plot.kind not in (Kind.BAR, Kind.STACKED_BAR) or plot.x_scale == "periods":
        return False
    bars = len(plot.panels[0].points) if plot.kind is Kind.BAR else len(plot.labels)
    return len(plot.panels) > 1 or bars > 8 or widest_of(plot.labels) > min(90, WIDTH / len(plot.labels) - 10)


def _lines(plot: Plot, panel: Panel) -> Spec:
    x, y = position_axis(plot, panel), measure_axis(panel)
    if plot.kind is Kind.AREA:
        stacked = bool(plot.series_title)
        y["stack"] = "zero" if stacked else None
        mark: Spec = {"type": "area", "opacity": 0.85 if stacked else 0.35, "line": not stacked}
    else:
        y["scale"] = {"zero": _starts_near_zero(panel.values)}
        dense = len(plot.labels) > 40
        dots = {"opacity": 0} if dense else {"size": 36}
        mark = {"type": "line", "point": dots, "strokeWidth": 1.4 if len(plot.labels) > 150 else 2.2}
    return {"mark": mark, "encoding": {"x": x, "y": y, **series_colours(plot, panel)}}


def _scatter(plot: Plot, panel: Panel) -> Spec:
    x, y = position_axis(plot, panel), measure_axis(panel) | {"scale": {"zero": _starts_near_zero(panel.values)}}
    x["axis"]["grid"] = True
    x["scale"] |= {"nice": plot.x_scale == "numbers"}
    if names_its_points(plot):
        name = {"type": "text", "align": "left", "dx": 8, "limit": 160, "aria": False}
        layers = [{"mark": {"type": "circle", "size": 80}}, {"mark": name, "encoding": {"text": {"field": "series"}}}]
        return {"encoding": {"x": x, "y": y}, "layer": layers}
    crowded = len(panel.points) > 300
    mark = {"type": "circle", "size": 20 if crowded else 55, "opacity": 0.45 if crowded else 0.8}
    return {"mark": mark, "encoding": {"x": x, "y": y, **series_colours(plot, panel)}}


def _histogram(plot: Plot, panel: Panel) -> Spec:
    x: Spec = position_axis(plot, panel) | {"bin": "binned"}
    edges = [*(point.x for point in panel.points), panel.points[-1].x_end]
    x["axis"]["values"] = edges[:: math.ceil(len(edges) / 14)]
    x["scale"] = {"zero": False, "nice": False}
    return {"mark": "bar", "encoding": {"x": x, "x2": {"field": "x_end"}, "y": measure_axis(panel)}}


def _pie(plot: Plot, panel: Panel) -> Spec:
    total = math.fsum(panel.values)
    slices = []
    for place, point in enumerate(panel.points):
        datum, share = _datum(panel, point), float(point.value or 0) / total
        slices.append(datum | {"place": place, "share": f"{share:.0%}" if share >= 0.03 else ""})
    colour = {
        "field": "about",
        "scale": {"domain": [datum["about"] for datum in slices], "range": PALETTE},
        "legend": {"title": panel.title, "orient": "right", "direction": "vertical", "labelLimit": 340, "offset": 24},
    }
    shares = {"mark": {"type": "text", "radius": 152, "fontSize": 13}, "encoding": {"text": {"field": "share"}}}
    ring = {"type": "arc", "innerRadius": 72, "outerRadius": 132, "stroke": "white", "strokeWidth": 1.5}
    return {
        "width": 330,
        "height": 330,
        "data": {"values": slices},
        "encoding": {"theta": {"field": "y", "type": "quantitative", "stack": True}, "order": {"field": "place"}},
        "layer": [{"mark": ring, "encoding": {"color": colour}}, shares],
    }


def _heatmap(plot: Plot, panel: Panel) -> Spec:
    low, high = min(panel.values), max(panel.values)
    reach = max(-low, high)
    diverges = low < 0 < high
    scale = {"scheme": "redblue", "domain": [-reach, reach]} if diverges else {"scheme": "blues"}
    legend = {"title": panel.title, "orient": "right", "direction": "vertical", **number_format(panel.values)}
    colour = {"field": "y", "type": "quantitative", "scale": scale | {"interpolate": "rgb"}, "legend": legend}
    layers: list[Spec] = [{"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": colour}}]
    widest = widest_of([panel.spell(point.value) for point in panel.points if point.value is not None]) + 8
    width = min(max(WIDTH, widest * len(plot.labels)), 110 * len(plot.labels), 860)
    if widest * len(plot.labels) <= width:
        is_dark = f"abs(datum.y) > {0.6 * reach}" if diverges else f"datum.y > {low + 0.55 * (high - low)}"
        ink = {"condition": {"test": is_dark, "value": "white"}, "value": CONFIG["text"]["color"]}
        text = {"text": {"field": "text"}, "color": ink}
        layers.append({"transform": [{"filter": "isValid(datum.y)"}], "mark": "text", "encoding": text})
    x = category_axis(plot.labels, plot.x_title, flat=False, width=width, may_skip=plot.x_scale == "periods")
    y: Spec = category_axis(panel.series, plot.series_title, flat=True, width=width) | {"field": "series"}
    for axis in (x, y):
        axis["scale"] |= {"paddingInner": 0, "paddingOuter": 0}
        axis["axis"]["domain"] = False
    height = len(panel.series) * (36 if len(panel.series) <= 10 else 24)
    return {"width": width, "height": height, "encoding": {"x": x, "y": y}, "layer": layers}


def _starts_near_zero(values: list[float]) -> bool:
    return min(values, default=0) <= max(values, default=0) / 2


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(1, width * len(text) // max(1, cell_len(text))))
