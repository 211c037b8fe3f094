"""The tool that draws a result. It takes names of columns, never data."""

from typing import Literal

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.charts.choice import plan_chart
from tallyclaw.charts.events import ChartMade
from tallyclaw.charts.saving import save_chart
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.errors import UsageError
from tallyclaw.evidence.lineage import typed_in_columns
from tallyclaw.evidence.record import Evidence
from tallyclaw.models.messages import Text
from tallyclaw.store.events import Notice
from tallyclaw.threads import in_thread

tools = Toolset("charts")
TYPED_IN = "The chart's numbers were typed into its query, not read from a table, so they are unverified."


@tools.add(effect="read")
async def chart_make(
    run: RunContext,
    result: str,
    kind: Literal["bar", "stacked_bar", "line", "area", "scatter", "histogram", "pie", "heatmap"] | None = None,
    x: str | None = None,
    y: str | None = None,
    series: str | None = None,
    title: str | None = None,
    unit: str | None = None,
    file_type: Literal["png", "svg", "html"] = "png",
) -> ToolOutput:
    """Chart a result. x, y and series name its columns; what you leave out is chosen from its shape."""
    evidence = run.service(Evidence)
    drawn = evidence.result(result)
    typed_in = await in_thread(typed_in_columns, drawn, evidence.results())
    try:
        chart = await in_thread(
            plan_chart, drawn, kind=kind, x=x, y=y, series=series, title=title, unit=unit, typed_in=typed_in
        )
    except UsageError as error:
        if drawn.names_are_values:
            error.without_values = None
        raise
    path = new_output(run, chart.title, f".{file_type}")
    warnings = await in_thread(save_chart, chart, drawn, path)
    notices = [Notice(text=warning, warning=True) for warning in [*warnings, *[TYPED_IN] * chart.typed_in]]
    return ToolOutput(
        Text.join([f"The user sees a {chart.kind} chart of {drawn.name}.", TYPED_IN * chart.typed_in], " "),
        shown=(ChartMade(chart=chart), handed_over(path), *notices),
    )
