"""What the chart tool shows to people."""

from tallyclaw.charts.chart import Chart
from tallyclaw.store.events import Event


class ChartMade(Event):
    kind = "chart_made"
    chart: Chart
