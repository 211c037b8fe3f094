"""An answer to take elsewhere: as HTML, which holds no script and loads nothing, or as Markdown."""

from base64 import b64encode
from html import escape

from tallyclaw.charts.saving import chart_svg
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.marks import TICK, WARNING, marked
from tallyclaw.evidence.results import Result
from tallyclaw.outcome import Outcome
from tallyclaw.quoting import quote_markdown, without_embeds

SHOWN_ROWS = 20
_LANGUAGES = {"sql": "SQL", "python": "Python"}
_MARKS = {
    TICK: f'<span style="color:#1a7f37" title="Checked against its query">{TICK}</span>',
    WARNING: f'<span style="color:#b35900" title="Not found in any result">{WARNING}</span>',
}


_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{question}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem; color: #1f2933 }}
table {{ border-collapse: collapse; margin: 1rem 0 }}
td, th {{ border-bottom: 1px solid #dde1e6; padding: .3rem .8rem; text-align: left }}
img {{ max-width: 100% }}
pre {{ white-space: pre-wrap }}
</style>
<h2>{question}</h2>
{answer}
"""


def as_page(outcome: Outcome) -> str:
    return _PAGE.format(question=escape(outcome.run.question), answer=as_html(outcome))


def as_markdown(outcome: Outcome) -> str:
    answer = without_embeds(marked(outcome.text, outcome.figures))
    parts = [
        f"## {_literal(outcome.run.question)}",
        answer,
        *(f"{WARNING} {_literal(each)}" for each in _warnings(outcome)),
        *(f"Computed: {_literal(gist)}." for gist in outcome.computed),
    ]
    for result in outcome.results[-1:]:
        names = [column.name for column in result.columns]
        rows = [[*map(_literal, map(show_cell, row, names))] for row in result.rows(SHOWN_ROWS)]
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in [map(_literal, names), ["---"] * len(names), *rows]))
        parts += [f"The first {SHOWN_ROWS} of {result.row_count:,} rows."] * (result.row_count > SHOWN_ROWS)
        parts.append("\n".join(f"    {line}" for line in result.code.splitlines()))
    return "\n\n".join(parts) + "\n"


def as_html(outcome: Outcome) -> str:
    """A fragment, as a notebook wants it."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink"])
    text: str = markdown.render(marked(outcome.text or outcome.request, outcome.figures))
    for mark, styled in _MARKS.items():
        text = text.replace(mark, styled)
    parts = [text, *(f"<p>{_MARKS[WARNING]} {escape(note)}</p>" for note in _warnings(outcome))]
    parts += (f"<p>Computed: {escape(gist)}.</p>" for gist in outcome.computed)
    parts += (f"<p>Uses {escape(each)}</p>" for result in outcome.results[-1:] for each in result.definitions)
    parts += map(_table, outcome.results[-1:])
    for chart, result in outcome.charts:
        picture = b64encode(chart_svg(chart, result).encode()).decode()
        parts.append(f'<img alt="{escape(chart.title)}" src="data:image/svg+xml;base64,{picture}">')
    parts += (
        f"<details><summary>{_LANGUAGES[each.language]}</summary><pre>{escape(each.code)}</pre></details>"
        for each in outcome.results[-1:]
    )
    # The classes keep a notebook from reading what stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _warnings(outcome: Outcome) -> list[str]:
    doubts = [f"{each.text}: {each.reason}." for each in outcome.figures if each.status is Status.UNVERIFIED]
    of_result = [each for result in outcome.results[-1:] for each in result.warnings]
    return [*dict.fromkeys([*doubts, *outcome.warnings, *of_result])]


def _literal(text: str) -> str:
    return quote_markdown(" ".join(text.split()))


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
