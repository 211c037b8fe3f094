"""An answer as a fragment of HTML, for a notebook. It holds no script and loads nothing."""

from base64 import b64encode
from html import escape

from markdown_it import MarkdownIt

from tallyclaw.charts.saving import chart_svg
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.marks import TICK, WARNING, marked
from tallyclaw.evidence.results import Result
from tallyclaw.outcome import Outcome

SHOWN_ROWS = 20
_MARKS = {
    TICK: f'<span style="color:#1a7f37" title="Checked against its query">{TICK}</span>',
    WARNING: f'<span style="color:#b35900" title="Not found in any result">{WARNING}</span>',
}


def as_html(outcome: Outcome) -> str:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink"])
    text: str = markdown.render(marked(outcome.text or outcome.request, outcome.figures))
    for mark, styled in _MARKS.items():
        text = text.replace(mark, styled)
    doubts = [f"{each.text}: {each.reason}." for each in outcome.figures if each.status is Status.UNVERIFIED]
    warnings = dict.fromkeys(
        [*doubts, *outcome.warnings, *(each for result in outcome.results[-1:] for each in result.warnings)]
    )
    parts = [text, *(f"<p>{_MARKS[WARNING]} {escape(note)}</p>" for note in warnings)]
    parts += (f"<p>Uses {escape(each)}</p>" for result in outcome.results[-1:] for each in result.definitions)
    parts += map(_table, outcome.results[-1:])
    for chart, result in outcome.charts:
        picture = b64encode(chart_svg(chart, result).encode()).decode()
        parts.append(f'<img alt="{escape(chart.title)}" src="data:image/svg+xml;base64,{picture}">')
    parts += (
        f"<details><summary>SQL</summary><pre>{escape(each.code)}</pre></details>" for each in outcome.results[-1:]
    )
    # The classes keep a notebook from reading what stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(result: Result) -> str:
    names = [column.name for column in result.columns]
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    rows = "".join(
        "<tr>"
        + "".join(f"<td>{escape(show_cell(*cell)[:500])}</td>" for cell in zip(row, names, strict=True))
        + "</tr>"
        for row in result.rows(SHOWN_ROWS)
    )
    more = f"<p>The first {SHOWN_ROWS} of {result.row_count:,} rows.</p>" * (result.row_count > SHOWN_ROWS)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>{more}"
