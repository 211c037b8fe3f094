"""What every rendering of a chart shows: its points, names and notes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from tallyclaw.charts.chart import Kind
from tallyclaw.charts.fields import Number
from tallyclaw.charts.wording import with_unit
from tallyclaw.evidence.cells import show_number

Scale = Literal["labels", "periods", "dates", "numbers"]
"""Periods are labels that have an order of their own, and so read from left to right."""


@dataclass(frozen=True)
class Point:
    x: str | float | datetime
    label: str
    """`x` in writing."""
    value: Number | None
    series: str = ""
    x_end: float | None = None
    """Where a histogram's bin ends."""


@dataclass(frozen=True)
class Panel:
    """Measures that share an axis."""

    name: str
    unit: str | None
    points: list[Point]

    @property
    def title(self) -> str:
        return with_unit(self.name, self.unit)

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))

    @property
    def lines(self) -> list[list[Point]]:
        return [[point for point in self.points if point.series == name] for name in self.series]

    @property
    def values(self) -> list[float]:
        return [float(point.value) for point in self.points if point.value is not None]

    def spell(self, value: Number | None) -> str:
        if value is None:
            return "no value"
        text = show_number(value)
        if self.unit in ("$", "€", "£", "¥"):
            return f"-{self.unit}{text[1:]}" if value < 0 else self.unit + text
        return f"{text}%" if self.unit == "%" else text


@dataclass(frozen=True)
class Plot:
    kind: Kind
    title: str
    x_title: str
    x_scale: Scale
    series_title: str
    panels: list[Panel]
    notes: list[str]
    """What was left out."""
    warning: str | None
    date_format: str = ""

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(point.label for panel in self.panels for point in panel.points))
