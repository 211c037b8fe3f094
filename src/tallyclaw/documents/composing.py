"""A model's Markdown with the chat's values, tables and charts in it, and a mark on each unverified figure."""

import re
from collections.abc import Sequence

from tallyclaw.charts.chart import Chart
from tallyclaw.charts.choice import plan_chart
from tallyclaw.charts.saving import chart_svg
from tallyclaw.data.placeholders import filled
from tallyclaw.documents.parsing import address_of
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.lineage import typed_in_columns
from tallyclaw.evidence.marks import WARNING, marked
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.reports.formats.markdown import literal

MOST_ROWS = 1_000
LEGEND = f"{WARNING} marks a figure that could not be verified against the data."

_TABLE = re.compile(r"\{\{\s*(result_\d+)\s*\}\}")
_TABLE_MEANWHILE = re.compile(r"`table of (result_\d+)`")
"""The figure check passes over code."""
_CHART = re.compile(r"!\[((?:\\.|[^\[\]\\])*)\]\((result_\d+)\)")


def compose(
    markdown: str, evidence: Evidence, charts: Sequence[Chart], questions: Sequence[str]
) -> tuple[str, list[Figure]]:
    """Also gives the figures that it marked."""
    text, faults = filled(_TABLE.sub(r"\n\n`table of \1`\n\n", markdown), evidence.results())
    if faults:
        raise UsageError(" ".join(faults))
    unverified = [figure for figure in evidence.check(text, questions) if figure.status is Status.UNVERIFIED]
    text = marked(text, unverified)
    text = _CHART.sub(lambda found: _picture(found[1], evidence.result(found[2]), evidence, charts), text)
    text = _TABLE_MEANWHILE.sub(lambda found: _table(evidence.result(found[1]), evidence), text)
    text = re.sub(r"\n{3,}(?=\|)|(?<=\|)\n{3,}", "\n\n", text).strip()
    return text + f"\n\n*{LEGEND}*" * (f"\xa0{WARNING}" in text) + "\n", unverified


def _table(result: Result, evidence: Evidence) -> str:
    typed_in, names = typed_in_columns(result, evidence.results()), [column.name for column in result.columns]
    rows = [
        [
            literal(show_cell(cell, name)) + f"\xa0{WARNING}" * (name in typed_in)
            for cell, name in zip(row, names, strict=True)
        ]
        for row in result.rows(MOST_ROWS)
    ]
    lines = [[*map(literal, names)], ["--:" if column.is_numeric else "---" for column in result.columns], *rows]
    cut = f"\n\n*The first {len(rows):,} of {result.row_count:,} rows.*" * (len(rows) < result.row_count)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + cut


def _picture(description: str, result: Result, evidence: Evidence, charts: Sequence[Chart]) -> str:
    """The chat's latest chart of the result, or else the one that suits it."""
    import vl_convert

    chart = next((each for each in reversed(charts) if each.result_id == result.id), None)
    try:
        chart = chart or plan_chart(result, typed_in=typed_in_columns(result, evidence.results()))
    except UsageError as error:
        fault = f"No chart suits {result.name}. Draw one with chart_make first, or leave it out."
        raise TallyclawError(str(error), without_values=fault) from error
    png = vl_convert.svg_to_png(
        chart_svg(chart, result), scale=0.75, ppi=192
    )  # As large as on a screen, and twice as sharp.
    return f"![{description or literal(chart.title)}]({address_of(png)})"
