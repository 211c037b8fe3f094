"""A report as plain blocks of text, tables and charts, which every format draws in its own way."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from tallyclaw.charts.chart import Chart
from tallyclaw.charts.wording import name_of, printable, unit_of, with_unit
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.freshness import with_inputs
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.results import Result
from tallyclaw.reports.document import Report, Section, Visual
from tallyclaw.reports.phrases import Phrases
from tallyclaw.review.remarks import Resolution

MOST_ROWS = 25
MOST_COLUMNS = 8
LONGEST_CELL = 200
_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ue000\ue001\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_MARKS = {Status.COMPUTED: "°", Status.UNVERIFIED: "⚠"}

Style = Literal["body", "bullet", "caveat", "doubt", "small"]


@dataclass(frozen=True)
class Run:
    text: str
    is_bold: bool = False
    is_italic: bool = False
    query: int = 0
    """Of a figure: the number of its query."""
    mark: str = ""


@dataclass(frozen=True)
class Paragraph:
    runs: list[Run]
    style: Style = "body"


@dataclass(frozen=True)
class Table:
    names: list[str]
    is_numeric: list[bool]
    rows: list[list[str]]
    note: str
    query: int
    is_tiles: bool = False


@dataclass(frozen=True)
class Picture:
    chart: Chart
    result: Result
    query: int


Block = Paragraph | Table | Picture


@dataclass(frozen=True)
class Part:
    anchor: str
    heading: list[Run]
    blocks: list[Block]


@dataclass(frozen=True)
class Printed:
    say: Phrases
    title: list[Run]
    byline: str
    stamp: str
    """What a reader must know before all else, if anything."""
    summary: Part
    sections: list[Part]
    appendix: list[Part]
    queries: list[Result] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        return [self.summary, *self.sections, *self.appendix]


def plain(runs: Sequence[Run]) -> str:
    return "".join(each.text + each.mark for each in runs)


def clean(text: str) -> str:
    """Without what XML forbids, or what would reorder the words around it."""
    return _UNPRINTABLE.sub(" ", text)


class Printer:
    def __init__(self, report: Report, known: Mapping[str, Result]) -> None:
        self._report = report
        self._known = known
        self._say = Phrases(report.language)
        self._queries = with_inputs(report.result_ids, known)
        self._numbers = {each.id: number for number, each in enumerate(self._queries, 1)}

    def printed(self, risks: Sequence[Resolution], *, is_draft: bool, published_as: int | None = None) -> Printed:
        report, say = self._report, self._say
        is_checked = not any(each.unverified for each in report.passages)
        byline = [
            say("For {reader}", reader=clean(report.reader)) if report.reader else "",
            date.fromtimestamp(report.at).isoformat(),
            say("Published, version {version}", version=published_as) if published_as else "",
            say("Each figure is checked against its query") * is_checked,
        ]
        is_rerun = report.is_replayed and not report.by_model
        opening = [
            *self.paragraphs(report.summary),
            *map(self._visual, filter(None, [report.tiles])),
            *[_said(say("Run again on new data. Its sections were chosen for the earlier data."), "small")] * is_rerun,
        ]
        return Printed(
            say,
            self._line(report.title),
            " · ".join(filter(None, byline)),
            say("Draft, not cleared to publish") * is_draft,
            Part("summary", [Run(say("In short"))], [*self._doubts(report.title), *opening]),
            [self._section(number, each) for number, each in enumerate(report.sections, 1)],
            [part for part in self._appendix(risks) if part.blocks],
            [*map(self._named_if_read, self._queries)],
        )

    def paragraphs(self, passage: Passage, style: Style = "body") -> list[Paragraph]:
        figures = sorted(
            (each for each in passage.figures if each.status is not Status.GIVEN), key=lambda each: each.start
        )
        text, done, written = "", 0, list[Run]()
        for figure in figures:
            # Emphasis may close between a number and its percent sign.
            end = figure.end if {*"*_`"} & {*passage.text[figure.end : figure.mark_at]} else figure.mark_at
            text += f"{clean(passage.text[done : figure.start])}\ue000{len(written)}\ue001"
            written.append(self._figure(figure, passage.text[figure.start : end]))
            done = end
        text += clean(passage.text[done:])
        found = (
            _from_markdown(text)
            if passage.by_model
            else (Paragraph([Run(each)]) for each in text.split("\n\n") if each)
        )
        paragraphs = [
            Paragraph([*_filled(each.runs, written)], each.style if style == "body" else style) for each in found
        ]
        return [*paragraphs, *self._doubts(passage)]

    def _named_if_read(self, result: Result) -> Result:
        """Another query knows it by a name that the reader has not seen."""
        names = {read.name for each in self._queries for read in each.reads if read.fingerprint == result.id}
        comment = "--" if result.language == "sql" else "#"
        return replace(result, code="".join(f"{comment} {name}\n" for name in names) + result.code)

    def _figure(self, figure: Figure, text: str) -> Run:
        return Run(text, query=self._numbers.get(figure.result_id or "", 0), mark=_MARKS.get(figure.status, ""))

    def _doubts(self, passage: Passage) -> list[Paragraph]:
        return [self._headed("Check this", _said(each, "doubt")) for each in passage.doubts]

    def _headed(self, heading: str, paragraph: Paragraph) -> Paragraph:
        lead = Run(self._say(heading) + (": " if self._say.space else "："), is_bold=True)
        return replace(paragraph, runs=[lead, *paragraph.runs])

    def _line(self, passage: Passage) -> list[Run]:
        return [run for each in self.paragraphs(passage) if each.style != "doubt" for run in each.runs]

    def _section(self, number: int, section: Section) -> Part:
        caveats = [*self.paragraphs(section.caveat, "caveat"), *(_said(each, "caveat") for each in section.cautions)]
        blocks: list[Block] = [
            *self._doubts(section.heading),
            *self.paragraphs(section.body),
            *(self._headed("Caveat", each) if each.style == "caveat" else each for each in caveats),
            *map(self._visual, section.visuals),
        ]
        return Part(f"section-{number}", self._line(section.heading), blocks)

    def _visual(self, visual: Visual) -> Block:
        result, query, say = self._known[visual.result_id], self._numbers[visual.result_id], self._say
        if visual.chart and result.row_count:
            return Picture(visual.chart, result, query)
        columns, rows = result.columns[:MOST_COLUMNS], result.rows(MOST_ROWS)
        cuts = [
            say("The first {shown} of {count} rows.", shown=len(rows), count=f"{result.row_count:,}")
            * (len(rows) < result.row_count),
            say("The first {shown} of {count} columns.", shown=len(columns), count=len(result.columns))
            * (columns != result.columns),
        ]
        cells = [
            [printable(show_cell(row[at], each.name))[:LONGEST_CELL] for at, each in enumerate(columns)] for row in rows
        ]
        for at in (
            at
            for at, each in enumerate(columns)
            if each.is_numeric and any(re.search(r"\.\d\d$", row[at]) for row in cells)
        ):
            for row in cells:
                row[at] += ".00" * bool(re.fullmatch(r"-?[\d,]+", row[at]))
        names = [
            with_unit(name_of(each.name), unit_of(each.name))
            if "_" in each.name or "(" in each.name
            else printable(each.name)
            for each in columns
        ]
        return Table(
            names,
            [each.is_numeric for each in columns],
            cells,
            " ".join(filter(None, cuts)),
            query,
            visual.kind == "tiles" and len(rows) == 1,
        )

    def _appendix(self, risks: Sequence[Resolution]) -> Iterator[Part]:
        report, say = self._report, self._say

        def part(heading: str, blocks: Sequence[Block]) -> Part:
            return Part(heading.lower().replace(" ", "-"), [Run(say(heading))], [*blocks])

        def accepted(risk: Resolution) -> Paragraph:
            reason = say("Accepted on {day}: {note}", day=date.fromtimestamp(risk.at), note=risk.note)
            return _said(f"{risk.remark.text} {reason}", "caveat")

        notes = [
            Paragraph([Run(f"{date.fromtimestamp(note.at)}  " * (at == 0), is_bold=True), *each.runs], each.style)
            for note in report.notes
            for at, each in enumerate(self.paragraphs(note.text))
        ]
        named = len(report.origins) > 1
        remarks = [
            _said(f"{each.table}: " * named + remark, "bullet") for each in report.origins for remark in each.remarks
        ]
        quality = self.paragraphs(report.quality, "body" if report.quality.by_model else "bullet")
        sources = [
            say("{table}, from {file}, with the fingerprint {fingerprint}.", **dict(each)) for each in report.origins
        ]
        yield part("Accepted risks", [*map(accepted, risks)])
        yield part("Notes", notes)
        yield part("Data quality", [*quality, *remarks])
        yield part("Method", self.paragraphs(report.method))
        yield part("Limits", self.paragraphs(report.limits))
        yield part("Sources", [_said(each, "bullet") for each in sources])


def _said(text: str, style: Style) -> Paragraph:
    return Paragraph([Run(clean(text))], style)


def _filled(runs: Sequence[Run], figures: Sequence[Run]) -> Iterator[Run]:
    for run in runs:
        for at, piece in enumerate(_PLACEHOLDER.split(run.text)):
            if at % 2:
                yield replace(figures[int(piece)], is_bold=run.is_bold, is_italic=run.is_italic)
            elif piece:
                yield replace(run, text=piece)


def _from_markdown(text: str) -> Iterator[Paragraph]:
    """Paragraphs, lists and emphasis. HTML, links, pictures and entities stay as they were typed."""
    from markdown_it import MarkdownIt

    depth = 0
    tokens = MarkdownIt("zero").enable(["list", "emphasis", "backticks", "heading", "escape"]).parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        depth += token.nesting * token.type.startswith("list_item")
        runs, marks = [], {"strong": int(bool(before and before.type == "heading_open")), "em": 0}
        for child in token.children or ():
            if child.tag in marks:
                marks[child.tag] += child.nesting
            else:
                runs.append(Run(child.content.replace("\n", " "), marks["strong"] > 0, marks["em"] > 0))
        if runs:
            yield Paragraph(runs, "bullet" if depth else "body")
