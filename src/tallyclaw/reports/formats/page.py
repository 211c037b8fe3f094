"""A report as one HTML file. It has no script and loads nothing: a figure opens its query as a popover."""

import json
from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import groupby

from tallyclaw.evidence.passages import Cell
from tallyclaw.evidence.results import Result
from tallyclaw.reports.document import Layout
from tallyclaw.reports.formats.frames import whole_page
from tallyclaw.reports.formats.pictures import address_of
from tallyclaw.reports.layouts import laid_out, safe_css
from tallyclaw.reports.printing import Block, Paragraph, Part, Picture, Printed, Run, Table, clean, plain

BUNDLE = '<script type="application/json" id="tallyclaw-report">'


def as_page(
    printed: Printed,
    layout: Layout | None,
    known: Mapping[str, Result],
    runs_of: Callable[[Cell], list[Run]],
    bundle: object,
) -> str:
    say = printed.say
    stamp = f'<p class="stamp">{escape(printed.stamp)}</p>' * bool(printed.stamp)
    links = "".join(f'<a href="#{part.anchor}">{escape(plain(part.heading))}</a>' for part in printed.parts)
    queries = "".join(
        f"<details><summary>{say('Query {number}', number=number)}</summary>{_code(each)}</details>"
        for number, each in enumerate(printed.queries, 1)
    )
    appendix = "".join(_part(each, printed) for each in printed.appendix)
    if queries:
        appendix += f'<section id="queries"><h2>{say("Queries")}</h2>{queries}</section>'
        links += f'<a href="#queries">{say("Queries")}</a>'
    byline = f'<p class="byline">{escape(printed.byline)}</p>'
    parts = {
        "title": f"<header data-required>{stamp}<h1>{_runs(printed.title)}</h1>{byline}</header>",
        "nav": f'<nav aria-label="{say("Contents")}">{links}</nav>',
        "summary": _part(printed.summary, printed),
        **{f"section:{number}": _part(each, printed) for number, each in enumerate(printed.sections, 1)},
        "appendix": f'<div class="appendix">{appendix}</div>',
    }
    title, nav, *rest = parts.values()
    body = f'<div class="page">{title}{nav}<main>{"".join(rest)}</main></div>'
    if layout and layout.html:
        body = laid_out(layout, known, parts, lambda cell: _runs(runs_of(cell)))
    popovers = "\n".join(
        f'<div popover id="query-{number}"><b>{say("Query {number}", number=number)}</b>{_code(each)}</div>'
        for number, each in enumerate(printed.queries, 1)
    )
    recipe = json.dumps(bundle, ensure_ascii=False).replace("<", "\\u003c")
    body = f"{body}\n{popovers}\n{BUNDLE}{recipe}</script>"
    return whole_page(title=plain(printed.title), language=say.language, css=safe_css(layout), body=body)


def _code(result: Result) -> str:
    return f"<pre>{escape(clean(result.code.strip()))}</pre>"


def _opener(query: int, inside: str, kind: str = "figure") -> str:
    return f'<button class="{kind}" popovertarget="query-{query}">{inside}</button>'


def _runs(runs: Sequence[Run]) -> str:
    pieces = []
    for run in runs:
        text = escape(run.text) + run.mark
        text = _opener(run.query, text) if run.query else f"<mark>{text}</mark>" if run.mark else text
        text = f"<strong>{text}</strong>" if run.is_bold else text
        pieces.append(f"<em>{text}</em>" if run.is_italic else text)
    return "".join(pieces)


def _part(part: Part, printed: Printed) -> str:
    pieces = []
    for is_list, blocks in groupby(part.blocks, lambda each: isinstance(each, Paragraph) and each.style == "bullet"):
        drawn = "\n".join(_block(each, printed) for each in blocks)
        pieces.append(f"<ul>{drawn}</ul>" if is_list else drawn)
    return f'<section id="{part.anchor}" data-required><h2>{_runs(part.heading)}</h2>\n{"".join(pieces)}</section>\n'


def _block(block: Block, printed: Printed) -> str:
    match block:
        case Paragraph(style="bullet"):
            return f"<li>{_runs(block.runs)}</li>"
        case Paragraph():
            return f'<p class="{block.style}">{_runs(block.runs)}</p>'
        case Table(is_tiles=True):
            tiles = (
                f"{escape(name)}<b>{escape(cell)}</b>" for name, cell in zip(block.names, block.rows[0], strict=True)
            )
            return f'<div class="tiles">{"".join(_opener(block.query, each, "tile") for each in tiles)}</div>'
        case Table():
            rows = "".join(_row(each, block, "td") for each in block.rows)
            drawn, note = (
                f'<div class="scrolls"><table>{_row(block.names, block, "th")}{rows}</table></div>',
                block.note,
            )
        case Picture():
            drawn, note = f'<img alt="{escape(clean(block.chart.title))}" src="{address_of(block)}">', ""
    caption = _opener(block.query, printed.say("Query {number}", number=block.query))
    return f"<figure>{drawn}<figcaption>{note} {caption}</figcaption></figure>"


def _row(cells: Sequence[str], table: Table, tag: str) -> str:
    kinds = (' class="number"' * is_numeric for is_numeric in table.is_numeric)
    return (
        f"<tr>{''.join(f'<{tag}{kind}>{escape(cell)}</{tag}>' for kind, cell in zip(kinds, cells, strict=True))}</tr>"
    )
