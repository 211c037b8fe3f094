"""Native charts, which follow their cells."""

from collections.abc import Sequence
from typing import Any

from openpyxl.chart import AreaChart, BarChart, LineChart, PieChart, Reference, ScatterChart, Series
from openpyxl.chart.data_source import AxDataSource, NumData, NumRef, NumVal, StrData, StrRef, StrVal
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.marker import DataPoint, Marker
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText
from openpyxl.drawing.text import CharacterProperties, Paragraph, ParagraphProperties
from openpyxl.utils import get_column_letter

from tallyclaw.charts.theme import PALETTE
from tallyclaw.charts.wording import printable
from tallyclaw.errors import UsageError
from tallyclaw.workbooks.draft import Draft
from tallyclaw.workbooks.regions import Region

MOST_POINTS = 32_000
_KINDS = {"bar": BarChart, "stacked_bar": BarChart, "line": LineChart, "area": AreaChart, "pie": PieChart}
_COLOURS = [each.lstrip("#") for each in PALETTE]


def add_chart(draft: Draft, region: Region, kind: str, x: int, ys: Sequence[int], title: str) -> None:
    """To the right of all that the sheet holds."""
    if len(region.rows) > MOST_POINTS:
        raise UsageError(f"A chart in a workbook takes {MOST_POINTS:,} rows at most. Sum them up by group first.")
    draft.recalculate()
    sheet = region.sheet
    chart: Any = _KINDS.get(kind, ScatterChart)()
    chart.title, chart.width, chart.height, chart.roundedCorners = printable(title), 18, 9.5, False
    chart.title.overlay, chart.varyColors = False, kind == "pie"
    chart.title.tx.rich.p[0].pPr = ParagraphProperties(defRPr=CharacterProperties(sz=1300, b=True))
    chart.series = [_series(draft, region, kind, x, y, _COLOURS[at % len(_COLOURS)]) for at, y in enumerate(ys)]
    if kind == "pie":
        hidden = dict.fromkeys(("showVal", "showCatName", "showSerName", "showLegendKey"), False)
        chart.dataLabels = DataLabelList(showPercent=True, dLblPos="outEnd", **hidden)
    else:
        _draw_axes(chart, region, x, ys[0])
    if kind == "stacked_bar":
        chart.grouping, chart.overlap = "stacked", 100
    if isinstance(chart, BarChart):
        chart.gapWidth = 60
    chart.legend.overlay = False
    chart.legend = chart.legend if kind == "pie" or len(ys) > 1 else None
    sheet.add_chart(chart, f"{get_column_letter(sheet.max_column + 2)}2")


def _series(draft: Draft, region: Region, kind: str, x: int, y: int, colour: str) -> Any:
    numbers, labels = _source(draft, region, y), _source(draft, region, x)
    cells: Any = Reference(region.sheet, y, region.rows[0], y, region.rows[-1])
    series: Any = Series(cells, cells if kind == "scatter" else None, title=region.names[y])
    categories = AxDataSource(numRef=labels) if isinstance(labels, NumRef) else AxDataSource(strRef=labels)
    if isinstance(numbers, NumRef):
        (series.yVal if kind == "scatter" else series.val).numRef = numbers
    setattr(series, "xVal" if kind == "scatter" else "cat", categories)
    series.graphicalProperties = look = GraphicalProperties(solidFill=colour)
    if kind == "line":
        look.line.solidFill, look.line.width, series.smooth, series.marker = colour, 24_000, False, Marker("none")
    elif kind == "scatter":
        look.line.noFill, series.marker = True, Marker("circle", 5, GraphicalProperties(solidFill=colour))
    elif kind == "pie":
        fills = (GraphicalProperties(solidFill=_COLOURS[at % len(_COLOURS)]) for at in range(len(region.rows)))
        series.dPt = [DataPoint(at, spPr=fill) for at, fill in enumerate(fills)]
    series.invertIfNegative = False
    return series


def _source(draft: Draft, region: Region, column: int) -> NumRef | StrRef:
    """With its values, which a preview draws from."""
    cells = [region.sheet.cell(row, column) for row in region.rows]
    known = [(at, value) for at, value in enumerate(map(draft.value_of, cells)) if isinstance(value, float | str)]
    if any(isinstance(value, str) for _, value in known):
        return StrRef(region.span(column), StrData(len(cells), [StrVal(at, str(value)) for at, value in known]))
    points = [NumVal(at, v=str(value)) for at, value in known]
    return NumRef(region.span(column), NumData(cells[0].number_format, len(cells), points))


def _draw_axes(chart: Any, region: Region, x: int, y: int) -> None:
    for axis, column in ((chart.x_axis, x), (chart.y_axis, y)):
        axis.delete = False  # Else Excel hides it.
        axis.number_format = region.sheet.cell(region.rows[0], column).number_format.replace("#,##0.00", "General")
        axis.txPr = RichText(p=[Paragraph(ParagraphProperties(defRPr=CharacterProperties(sz=900)))])
    chart.x_axis.axPos, chart.x_axis.tickLblPos, chart.x_axis.majorGridlines = "b", "low", None
    chart.y_axis.majorGridlines.spPr = grid = GraphicalProperties()
    grid.line.solidFill = "E8EBEE"
