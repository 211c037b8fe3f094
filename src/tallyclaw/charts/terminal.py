"""A chart in the terminal: bars, or columns and sparklines for a long run of time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.text import Text

from tallyclaw.charts.chart import Chart, Kind
from tallyclaw.charts.filling import fill
from tallyclaw.charts.plot import Panel, Plot, Point
from tallyclaw.evidence.results import Result

_COLOURS = ("blue", "yellow", "cyan", "magenta", "green", "bright_blue", "bright_yellow", "bright_cyan")
_WIDEST = 100
_LONGEST_BAR = 48
_MOST_PERIODS_AS_BARS = 12
_COLUMN_HEIGHT = 8


@dataclass(frozen=True)
class _Pen:
    encoding: str
    rightwards: str
    """From an eighth of a cell to a full one; likewise `upwards`."""
    upwards: str
    sparks: str
    axis: str
    ellipsis: str

    def writable(self, text: str) -> str:
        return text.encode(self.encoding, "replace").decode(self.encoding)

    def fit(self, text: str, width: int) -> str:
        text = self.writable(text)
        if cell_len(text) > width > len(self.ellipsis):
            text = set_cell_size(text, width - len(self.ellipsis)).rstrip() + self.ellipsis
        return set_cell_size(text, width)


def terminal_chart(chart: Chart, result: Result) -> RenderableType | None:
    """None for a scatter chart or a heatmap, which text cannot show well."""
    return None if chart.kind in (Kind.SCATTER, Kind.HEATMAP) else _TerminalChart(fill(chart, result))


@dataclass(frozen=True)
class _TerminalChart:
    plot: Plot

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        plot, width = self.plot, min(options.max_width, _WIDEST)
        if options.ascii_only or options.legacy_windows:
            pen = _Pen(options.encoding, "|||#####", "...:::##", "_.-~=+*#", "|", "..")
        else:
            pen = _Pen(options.encoding, "▏▎▍▌▋▊▉█", "▁▂▃▄▅▆▇█", "▁▂▃▄▅▆▇█", "│", "…")
        yield Text(pen.writable(plot.title), "bold")
        if plot.warning:
            yield Text(plot.warning, "bold yellow")
        for panel in plot.panels:
            if len(plot.panels) > 1 or (panel.unit and not panel.spell(0).strip("0")):
                yield Text(pen.writable(panel.title), "dim")
            if plot.kind not in (Kind.LINE, Kind.AREA) or len(panel.points) <= _MOST_PERIODS_AS_BARS:
                yield from _bars(panel, pen, width)
            elif len(panel.series) == 1 and panel.values and width >= 40:
                yield from _columns(panel, pen, width)
            else:
                yield from _sparklines(panel, pen, width)
        for note in plot.notes:
            yield Text(note, "dim")


def _bars(panel: Panel, pen: _Pen, width: int) -> Iterator[Text]:
    order = list(dict.fromkeys(point.label for point in panel.points))
    points = sorted(panel.points, key=lambda point: order.index(point.label))
    figures = [pen.writable(panel.spell(point.value)) for point in points]
    figure_width = max(map(cell_len, figures))
    for_names = max(4, (width - figure_width) * 3 // 5 - 2)
    series_width = min(max(map(cell_len, panel.series)), for_names // 2)
    label_width = min(max(map(cell_len, order)), for_names - series_width)
    room = min(width - label_width - series_width - bool(series_width) - figure_width - 3, _LONGEST_BAR)

    low, high = min([0, *panel.values]), max([0, *panel.values])
    left = max(1, round((room - 1) * low / (low - high))) if low else 0
    left = min(left, room - 2) if high else left
    per_unit = min(left / -low if low else float("inf"), (room - left - bool(low)) / high if high else float("inf"))
    for at, (point, figure) in enumerate(zip(points, figures, strict=True)):
        repeated = at > 0 and points[at - 1].label == point.label
        line = Text(pen.fit("" if repeated else point.label, label_width) + " ", no_wrap=room > 2)
        if series_width:
            line.append(pen.fit(point.series, series_width) + " ", "dim")
        line.append(f" {figure:>{figure_width}} ")
        if room > 2:
            cells = float(point.value) * per_unit if point.value else 0
            colour = _COLOURS[panel.series.index(point.series)]
            if low:
                leftwards = pen.rightwards[-1] * max(1, round(-cells)) if cells < 0 else ""
                line.append(leftwards.rjust(left), colour if series_width else "red").append(pen.axis, "dim")
            line.append(_bar(cells, pen), colour)
        line.rstrip()
        yield line


def _bar(cells: float, pen: _Pen) -> str:
    full, eighths = divmod(max(1, round(cells * 8)) if cells > 0 else 0, 8)
    return pen.rightwards[-1] * full + (pen.rightwards[eighths - 1] if eighths else "")


def _columns(panel: Panel, pen: _Pen, width: int) -> Iterator[Text]:
    low, high = min(panel.values), max(panel.values)
    top, bottom = pen.writable(panel.spell(high)), pen.writable(panel.spell(low))
    margin = max(len(top), len(bottom))
    levels = _levels(panel.points, panel, width - margin - 2, _COLUMN_HEIGHT * 8)
    for row in reversed(range(_COLUMN_HEIGHT)):
        figure = top if row == _COLUMN_HEIGHT - 1 else bottom if row == 0 else ""
        cells = "".join(pen.upwards[min(level - 8 * row, 8) - 1] if level > 8 * row else " " for level in levels)
        yield Text.assemble(f"{figure:>{margin}} ", (pen.axis, "dim"), (cells.rstrip(), _COLOURS[0]))
    yield _span(panel, pen, margin + 2, len(levels))


def _sparklines(panel: Panel, pen: _Pen, width: int) -> Iterator[Text]:
    """One line for each series, all on one scale, each followed by its last value."""
    lasts = [pen.writable(panel.spell(line[-1].value)) for line in panel.lines]
    margin = min(max(map(cell_len, panel.series)), width // 3)
    room = max(1, min(width - margin - max(map(len, lasts)) - 7, _LONGEST_BAR))
    levels: list[int] = []
    for line, last, colour in zip(panel.lines, lasts, _COLOURS, strict=False):
        levels = _levels(line, panel, room, 8)
        sparks = "".join(pen.sparks[level - 1] if level else " " for level in levels)
        yield Text.assemble(pen.fit(line[0].series, margin), " ", (sparks, colour), (" last ", "dim"), last)
    yield _span(panel, pen, margin + 1, len(levels))


def _levels(line: list[Point], panel: Panel, room: int, steps: int) -> list[int]:
    """The height of each cell across, from 1 to `steps`; 0 where there is no value."""
    places = sorted({point.x for point in panel.points}, key=_order_of(panel))
    slots = min(len(places), room)
    slot_of = {place: at * slots // len(places) for at, place in enumerate(places)}
    gathered: list[list[float]] = [[] for _ in range(slots)]
    for point in line:
        if point.value is not None:
            gathered[slot_of[point.x]].append(float(point.value))
    low, high = min(panel.values, default=0), max(panel.values, default=0)
    levels = [
        1 + round((fmean(values) - low) / (high - low or 1) * (steps - 1)) if values else 0 for values in gathered
    ]
    return [level for level in levels for _ in range(min(room // slots, 3))]


def _order_of(panel: Panel) -> Callable[[Any], Any]:
    first_seen = {point.x: at for at, point in reversed(list(enumerate(panel.points)))}
    return lambda place: place if isinstance(place, float | datetime) else first_seen[place]


def _span(panel: Panel, pen: _Pen, margin: int, width: int) -> Text:
    first, last = (pen.writable(point.label) for point in (panel.points[0], panel.points[-1]))
    gap = width - cell_len(first) - cell_len(last)
    return Text(" " * margin + first + (" " * gap if gap > 1 else " to ") + last, "dim")
