"""Cutting a plot down to what can be read, with a note for every cut."""

import math
from collections import Counter, defaultdict
from dataclasses import replace

from tallyclaw.charts.chart import Kind
from tallyclaw.charts.plot import Plot, Point

MAX_ROWS = 100_000
MAX_POINTS = 5_000
MAX_CATEGORIES = 31
MAX_BARS = 60
MAX_SERIES = 8


def within_limits(plot: Plot) -> Plot:
    if plot.kind is Kind.PIE:
        return _few_slices(plot)
    if plot.kind is Kind.SCATTER:
        return _few_points(plot if names_its_points(plot) else _few_series(plot))
    if plot.kind in (Kind.LINE, Kind.AREA):
        return _few_points(_few_series(plot))
    return _few_categories(_few_series(plot))


def names_its_points(plot: Plot) -> bool:
    """In a small scatter chart whose series are single points, names beside them beat a legend."""
    panel = plot.panels[0]
    return plot.kind is Kind.SCATTER and 1 < len(panel.points) == len(panel.series) <= MAX_CATEGORIES


def _keeping(plot: Plot, note: str, points: list[list[Point]]) -> Plot:
    panels = [replace(panel, points=kept) for panel, kept in zip(plot.panels, points, strict=True)]
    return replace(plot, panels=panels, notes=[*plot.notes, note])


def _few_slices(plot: Plot) -> Plot:
    points = plot.panels[0].points
    if len(points) <= MAX_SERIES:
        return plot
    ranked = sorted(points, key=lambda point: point.value or 0, reverse=True)
    largest, rest = ranked[: MAX_SERIES - 1], ranked[MAX_SERIES - 1 :]
    label = f"{len(rest):,} others"
    others = Point(label, label, math.fsum(point.value or 0 for point in rest))
    kept = [point for point in points if point in largest]
    return _keeping(plot, f"The smallest {len(rest):,} of {len(points):,} slices are added up.", [[*kept, others]])


def _few_series(plot: Plot) -> Plot:
    most = MAX_CATEGORIES if plot.kind is Kind.HEATMAP else MAX_SERIES
    sizes: dict[str, float] = defaultdict(float)
    for point in plot.panels[0].points:
        sizes[point.series] += abs(float(point.value or 0))
    if len(sizes) <= most:
        return plot
    kept = {name for name, _ in Counter(sizes).most_common(most)}
    points = [[point for point in panel.points if point.series in kept] for panel in plot.panels]
    return _keeping(plot, f"Showing the largest {most} of {len(sizes):,} series.", points)


def _few_categories(plot: Plot) -> Plot:
    side_by_side = max(len(panel.series) for panel in plot.panels) if plot.kind is Kind.BAR else 1
    most = 2 * MAX_BARS // side_by_side if plot.x_scale == "periods" else min(MAX_CATEGORIES, MAX_BARS // side_by_side)
    labels = plot.labels
    if len(labels) <= most:
        return plot
    kept = set(labels[:most])
    points = [[point for point in panel.points if point.label in kept] for panel in plot.panels]
    return _keeping(plot, f"Showing the first {most} of {len(labels):,} categories, in the query's order.", points)


def _few_points(plot: Plot) -> Plot:
    total = sum(len(panel.points) for panel in plot.panels)
    if total <= MAX_POINTS:
        return plot
    step = math.ceil(total / MAX_POINTS)
    if plot.kind is Kind.SCATTER:
        points = [[point for line in panel.lines for point in line[::step]] for panel in plot.panels]
        return _keeping(plot, f"Showing 1 in {step} of {total:,} points.", points)
    if plot.kind is Kind.AREA:
        # Stacked areas need the same places in every series.
        kept = set(plot.labels[::step])
        points = [[point for point in panel.points if point.label in kept] for panel in plot.panels]
        return _keeping(plot, f"Showing 1 in {step} of {total:,} points.", points)
    points = [[point for line in panel.lines for point in _extremes(line, 2 * step)] for panel in plot.panels]
    return _keeping(plot, f"Thinned from {total:,} points; highs and lows are kept.", points)


def _extremes(line: list[Point], stretch: int) -> list[Point]:
    kept = []
    for start in range(0, len(line), stretch):
        part = enumerate(line[start : start + stretch], start)
        ranked = sorted((point.value, at) for at, point in part if point.value is not None)
        kept += sorted({ranked[0][1], ranked[-1][1]}) if ranked else [start]
    return [line[at] for at in kept]
