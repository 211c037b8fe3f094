"""Filling a chart with its result's data."""

from dataclasses import replace
from datetime import datetime

from tallyclaw.charts.bins import count_in_bins
from tallyclaw.charts.chart import Chart, Kind
from tallyclaw.charts.fields import Field, Role, identify_rows, read_field, refusal
from tallyclaw.charts.limits import MAX_ROWS, MAX_SERIES, within_limits
from tallyclaw.charts.plot import Panel, Plot, Point, Scale
from tallyclaw.charts.wording import listed, name_of, printable, unit_of, with_unit
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.results import Result

TYPED_IN = "Unverified: drawn from values typed into the query, not read from a source."


def fill(chart: Chart, result: Result) -> Plot:
    """Raises `UsageError` if the result cannot be drawn as the chart says."""
    limit = None if chart.kind is Kind.HISTOGRAM else MAX_ROWS
    x, series = (None if name is None else read_field(result, name, limit) for name in (chart.x, chart.series))
    measures = [read_field(result, name, limit) for name in chart.y]
    if reason := _shape_fault(chart.kind, x, measures, series) or _data_fault(chart.kind, x, measures, series):
        raise refusal(result, reason)

    notes = ["The query gave more rows than a result holds; the rest are not drawn."] if result.truncated else []
    if limit and result.row_count > limit:
        notes.append(f"Drawn from the first {limit:,} of {result.row_count:,} rows.")
    plot = Plot(
        kind=chart.kind,
        title=printable(chart.title),
        x_title=with_unit(name_of(x.name), unit_of(x.name)) if x else "",
        x_scale=_x_scale(chart.kind, x),
        series_title=name_of(series.name) if series else "",
        panels=[],
        notes=notes,
        warning=TYPED_IN if chart.typed_in else None,
        date_format=x.date_format if x and x.role is Role.DATE else "",
    )
    unit = printable(chart.unit or "") or None
    if x is None:
        return _single_row(plot, measures, unit)
    if chart.kind is Kind.HISTOGRAM:
        return _histogram(plot, x, unit)
    plot = _placed(plot, x, measures, series, unit)
    if chart.kind is Kind.BAR and series and fills_little_of_grid(x, series):
        plot = _pairs_as_labels(plot)
    return within_limits(plot)


def fills_little_of_grid(x: Field, series: Field) -> bool:
    """Most pairs of the two do not occur, as in the ten busiest routes."""
    return len(x.values) <= x.distinct * series.distinct / 2


def _shape_fault(kind: Kind, x: Field | None, measures: list[Field], series: Field | None) -> str | None:
    chart = f"{'An' if kind is Kind.AREA else 'A'} {kind.replace('_', ' ')} chart"
    if kind is Kind.HISTOGRAM:
        fits = x and x.column.is_numeric and not measures and not series
        return None if fits else "A histogram counts one numeric column, given as x, and takes no y or series"
    if not measures:
        return f"{chart} needs a numeric column as y; count or sum in the query first"
    if text := next((field for field in measures if not field.column.is_numeric), None):
        return f'"{text.name}" is not numeric, so it cannot be y'
    if len(measures) > (most := 1 if kind in (Kind.PIE, Kind.HEATMAP) and x else MAX_SERIES):
        return f"{chart} takes at most {most} y"
    if x is None and (kind not in (Kind.BAR, Kind.PIE) or series or len(measures[0].values) > 1):
        return f"{chart} needs a column as x"
    if kind is Kind.SCATTER and x and not (x.column.is_numeric or x.role is Role.DATE):
        return f'"{x.name}" holds neither numbers nor dates, so it cannot be x in a scatter chart'
    if kind is Kind.HEATMAP and not series:
        return "A heatmap needs one column as x and another as series"
    return "A pie chart takes no series" if kind is Kind.PIE and series else None


def _data_fault(kind: Kind, x: Field | None, measures: list[Field], series: Field | None) -> str | None:
    keys = [field for field in (x, series) if field]
    if not any(field.present for field in measures or keys) or (x and not x.present):
        return "There are no values to draw"
    if keys and kind not in (Kind.SCATTER, Kind.HISTOGRAM) and not identify_rows(*keys):
        names = " and ".join(f'"{field.name}"' for field in keys)
        return f"Several rows have the same {names}; group by {names} in the query first"
    values = [value for field in measures for value in field.present]
    if kind is Kind.PIE and (min(values) < 0 or not any(values)):
        return "A pie chart cannot show values that are negative or all zero; use bars"
    return None


def _x_scale(kind: Kind, x: Field | None) -> Scale:
    if x and kind in (Kind.LINE, Kind.AREA, Kind.SCATTER, Kind.HISTOGRAM):
        if x.role is Role.DATE:
            return "dates"
        if x.column.is_numeric:
            return "numbers"
    return "periods" if x and (x.is_time or (x.role is Role.MEASURE and x.is_sorted)) else "labels"


def _by_axis(measures: list[Field]) -> list[list[Field]]:
    groups: list[list[Field]] = []
    for measure in measures:
        if group := next((group for group in groups if all(map(measure.can_share_axis_with, group))), None):
            group.append(measure)
        else:
            groups.append([measure])
    return groups


def _names(measures: list[Field]) -> list[str]:
    names = [name_of(measure.name) for measure in measures]
    return names if len(set(names)) == len(names) else [printable(measure.name) for measure in measures]


def _panel(group: list[Field], unit: str | None, points: list[Point]) -> Panel:
    return Panel(listed(_names(group)), unit or unit_of(group[0].name), points)


def _single_row(plot: Plot, measures: list[Field], unit: str | None) -> Plot:
    groups = [measures] if plot.kind is Kind.PIE else _by_axis(measures)
    panels = []
    for group in groups:
        points = [Point(name, name, field.values[0]) for name, field in zip(_names(group), group, strict=True)]
        panels.append(_panel(group, unit if group is groups[0] else None, points))
    return replace(plot, panels=panels)


def _histogram(plot: Plot, x: Field, unit: str | None) -> Plot:
    points = []
    for start, end, rows in count_in_bins(x.present):
        ends = dict.fromkeys(show_cell(edge, x.name) for edge in (start, end - 1 if x.is_whole else end))
        points.append(Point(float(start), " to ".join(ends), rows, x_end=float(end)))
    return replace(
        plot,
        x_title=with_unit(name_of(x.name), unit or unit_of(x.name)),
        panels=[Panel("Rows", None, points)],
        notes=plot.notes + _blanks_note(len(x.values) - len(x.present)),
    )


def _placed(plot: Plot, x: Field, measures: list[Field], series: Field | None, unit: str | None) -> Plot:
    places: list[str | float | datetime | None] = list(x.labels)
    if plot.x_scale == "dates":
        places = list(x.moments)
    elif plot.x_scale == "numbers":
        places = [None if value is None else float(value) for value in x.values]
    rows = [(row, place) for row, place in enumerate(places) if place is not None]
    if plot.kind is Kind.SCATTER:
        rows = [(row, place) for row, place in rows if any(field.values[row] is not None for field in measures)]
    elif plot.kind in (Kind.LINE, Kind.AREA) and plot.x_scale != "labels":
        rows.sort(key=lambda placed: placed[1])

    if series:
        groups = [[measure] for measure in measures]
    else:
        groups = [measures] if plot.kind is Kind.STACKED_BAR else _by_axis(measures)
    panels = []
    for group in groups:
        names = _names(group) if len(group) > 1 else [""]
        points = [
            Point(place, x.labels[row], measure.values[row], series.labels[row] if series else name)
            for row, place in rows
            for name, measure in zip(names, group, strict=True)
        ]
        panels.append(_panel(group, unit if group is groups[0] else None, points))
    return replace(plot, panels=panels, notes=plot.notes + _blanks_note(len(places) - len(rows)))


def _blanks_note(rows: int) -> list[str]:
    return [f"{rows:,} {'row has' if rows == 1 else 'rows have'} no value to draw."] if rows else []


def _pairs_as_labels(plot: Plot) -> Plot:
    def paired(point: Point) -> Point:
        label = f"{point.label} / {point.series}"
        return Point(label, label, point.value)

    panels = [replace(panel, points=[paired(point) for point in panel.points]) for panel in plot.panels]
    return replace(plot, panels=panels, x_scale="labels", x_title=listed([plot.x_title, plot.series_title]))
