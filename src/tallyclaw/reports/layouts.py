"""A page that a model lays out itself. Its HTML is only a frame: the words and the figures come through slots."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal

from tallyclaw.evidence.figures.prose import Prose
from tallyclaw.evidence.figures.vocabulary import word_set
from tallyclaw.evidence.passages import Cell, as_number
from tallyclaw.evidence.results import Result
from tallyclaw.reports.document import Layout, Report
from tallyclaw.review.pages import Page

_SLOT = re.compile(r"\{\{\s*([a-z]+)(?::([^{}]+?))?\s*\}\}")
_CELL = re.compile(r"(result_\d+)\.(.+)\[(\d{1,4})\]")
_SHAPES = {"rect", "circle", "ellipse", "line", "polyline", "polygon", "path"}
_TAGS = _SHAPES | word_set(
    "div span p header footer main section article aside nav h1 h2 h3 h4 ul ol li b i em strong small hr br svg g text"
)
_ATTRIBUTES = word_set(
    "class style viewBox width height x y x1 y1 x2 y2 cx cy r rx ry d points fill stroke stroke-width transform "
    "text-anchor font-size"
)
_FORBIDDEN_STYLE = re.compile(
    r"[<\\]|url\s*\(|image-set|@import|@font-face|@counter-style"
    r"|(?<![\w-])(?:content\s*:(?!\s*(?:\"\"|''|none)\s*(?:[;}]|$))|quotes\s*:|visibility\s*:"
    r"|display\s*:\s*none|opacity\s*:\s*0?\.?0*\s*(?:[;}!]|$)|unicode-bidi|list-style[\w-]*\s*:[^;}]*[\"'])",
    re.IGNORECASE,
)
_ORNAMENTS = 2
"""The shapes that one picture may have with no cell behind them."""


def results_named_in(layout: Layout) -> list[str]:
    return [*dict.fromkeys(found[1] for _, given in _SLOT.findall(layout.html) if (found := _CELL.fullmatch(given)))]


def faults_in(report: Report, results: Mapping[str, Result]) -> Iterator[str]:
    if not (layout := report.layout):
        return
    for style in (layout.css, *re.findall(r' style="([^"]*)"', _cleaned(_with_bars(layout, results)))):
        if found := _FORBIDDEN_STYLE.search(re.sub(r"/\*.*?\*/", "", html.unescape(style), flags=re.DOTALL)):
            yield f"A style may not load, hide or write anything, and one has {found[0].strip()!r}."
    if not layout.html:
        return
    frame = _cleaned(_with_bars(layout, results))
    slots = [":".join(filter(None, each)) for each in _SLOT.findall(frame)]
    needed = ["title", "summary", *(f"section:{at}" for at in range(1, len(report.sections) + 1)), "appendix"]
    yield from (f"The layout needs {{{{{name}}}}} once." for name in needed if slots.count(name) != 1)
    for name in (each for each in slots if each not in (*needed, "nav")):
        if not (name.startswith("cell:") and _cell(name.removeprefix("cell:"), layout, results)):
            yield f"The layout's {{{{{name}}}}} stands for nothing."
    if typed := Prose(_SLOT.sub(" ", " ".join(Page(frame).words)), "").numerals:
        yield f"The layout has a number typed in ({typed[0].value}). Use {{{{cell:result_1.column[1]}}}}."
    for picture in re.split(r"<svg\b", layout.html, flags=re.IGNORECASE)[1:]:
        shapes = re.findall(rf"<(?:{'|'.join(_SHAPES)})\b[^<>]*", picture, re.IGNORECASE)
        if sum("{{bar:" not in each for each in shapes) > _ORNAMENTS:
            yield "An SVG draws shapes that no cell sizes, as a typed-in chart would. Use {{bar:result_1.column[1]}}."


def laid_out(
    layout: Layout, results: Mapping[str, Result], parts: Mapping[str, str], figure: Callable[[Cell], str]
) -> str:
    def fill(found: re.Match[str]) -> str:
        if found[1] == "cell" and (cell := _cell(html.unescape(found[2] or ""), layout, results)):
            return figure(cell)
        return parts.get(":".join(filter(None, found.groups())), "")

    return _SLOT.sub(fill, _cleaned(_with_bars(layout, results)))


def safe_css(layout: Layout | None) -> str:
    return layout.css.replace("<", "") if layout else ""


def _cleaned(source: str) -> str:
    import nh3

    # A slot is filled with our own HTML, which must never land inside an attribute.
    return nh3.clean(
        source,
        tags=_TAGS,
        attributes={"*": {*_ATTRIBUTES}},
        attribute_filter=lambda _tag, _name, value: None if "{" in value else value,
    )


def _with_bars(layout: Layout, results: Mapping[str, Result]) -> str:
    """A bar is its cell, as a percentage of the largest in its column."""

    def size(found: re.Match[str]) -> str:
        if found[1] != "bar" or not (cell := _cell(found[2] or "", layout, results)):
            return found[0]
        largest = max(abs(as_number(row[cell.column]) or Decimal(0)) for row in cell.result.rows(10_000))
        return f"{abs(as_number(cell.value) or Decimal(0)) * 100 / (largest or 1):.2f}"

    return _SLOT.sub(size, layout.html)


def _cell(given: str, layout: Layout, results: Mapping[str, Result]) -> Cell | None:
    found = _CELL.fullmatch(given)
    result = results.get(layout.results.get(found[1], "")) if found else None
    names = [column.name.lower() for column in result.columns] if result else []
    if not (found and result and found[2].lower() in names and 1 <= int(found[3]) <= result.row_count):
        return None
    return Cell(result, names.index(found[2].lower()), int(found[3]) - 1)
