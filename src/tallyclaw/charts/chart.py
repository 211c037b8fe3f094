"""A chart: which columns of a result to draw, and how. It holds no data, so it can be drawn again on new data."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    BAR = "bar"
    STACKED_BAR = "stacked_bar"
    LINE = "line"
    AREA = "area"
    SCATTER = "scatter"
    HISTOGRAM = "histogram"
    PIE = "pie"
    HEATMAP = "heatmap"


@dataclass(frozen=True)
class Chart:
    """Stored in the event log: a field may be added, with a default, but never renamed or removed.

    What depends on the data (orientation, bins, panels, what is cut) is decided at each drawing.
    """

    result_id: str
    kind: Kind
    x: str | None
    """What is compared, whichever way the bars lie. None compares the `y` columns of a single row."""
    y: tuple[str, ...]
    """The measures. A heatmap colours by its one measure; a histogram counts `x` and has none."""
    series: str | None = None
    """Splits the rows into colours, or into the rows of a heatmap."""
    title: str = ""
    unit: str | None = None
    """Of the first measure, or of a histogram's `x`. Without it, the column's name may give one."""
    typed_in: bool = False
    """Some of what it draws was typed into the query, not read from a source."""
