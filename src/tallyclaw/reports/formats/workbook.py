"""A report as an Excel workbook: its text and charts on one sheet, and each query's rows on another."""

from io import BytesIO
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from tallyclaw.evidence.workbook import MAX_CHARACTERS, fill_sheet, write_as_text
from tallyclaw.reports.formats.pictures import png_of
from tallyclaw.reports.printing import Block, Paragraph, Picture, Printed, Table, clean, plain

MOST_ROWS = 50_000
"""Of one query."""
_COLUMNS, _COLUMN_WIDTH, _LINE = 8, 13, 15
_OF_ITS_DPI = 72 / 96
"""XlsxWriter enlarges a picture that has fewer dots to the inch than a screen."""
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 20},
    "heading": {"bold": True, "font_size": 13, "font_color": "#1f5a9e", "valign": "bottom"},
    "body": {},
    "bullet": {"indent": 1},
    "small": {"font_size": 9, "font_color": "#56626f"},
    "caveat": {"bg_color": "#fff6e6"},
    "doubt": {"bg_color": "#fff6e6"},
}


def write_workbook(printed: Printed, path: Path) -> None:
    import xlsxwriter

    book, say = xlsxwriter.Workbook(path, {"in_memory": True}), printed.say
    story = _Story(book, say("Report"))
    for text, style in ((printed.stamp, "caveat"), (plain(printed.title), "title"), (printed.byline, "small")):
        story.line(text, style)
    for part in printed.parts:
        story.line(plain(part.heading), "heading")
        for block in part.blocks:
            story.add(block, printed)
    if printed.queries:
        _add_queries(book, printed)
    book.close()


def _add_queries(book: Any, printed: Printed) -> None:
    say = printed.say
    queries = _Story(book, say("Queries"))
    for number, result in enumerate(printed.queries, 1):
        queries.line(name := say("Query {number}", number=number), "heading")
        queries.line(clean(result.code.strip()), "small")
        if result.row_count > MOST_ROWS:
            queries.line(
                say("The first {shown} of {count} rows.", shown=f"{MOST_ROWS:,}", count=f"{result.row_count:,}"),
                "caveat",
            )
        fill_sheet(book, book.add_worksheet(name), result, result.rows(MOST_ROWS))


class _Story:
    def __init__(self, book: Any, name: str) -> None:
        self._book = book
        self._sheet = book.add_worksheet(name)
        self._styles = {
            name: book.add_format({"text_wrap": True, "valign": "top"} | each) for name, each in _STYLES.items()
        }
        self._row = 0
        self._sheet.hide_gridlines(2)
        self._sheet.set_column(0, _COLUMNS - 1, _COLUMN_WIDTH)
        self._sheet.set_paper(9)
        self._sheet.fit_to_pages(1, 0)

    def line(self, text: str, style: str) -> None:
        """Excel does not fit a row to merged cells, so its height is estimated."""
        if text:
            scale = _STYLES[style].get("font_size", 11) / 11
            lines = sum(int(cell_len(each) * scale // (_COLUMNS * _COLUMN_WIDTH)) + 1 for each in text.split("\n"))
            self._sheet.merge_range(self._row, 0, self._row, _COLUMNS - 1, "", self._styles[style])
            write_as_text(self._sheet, self._row, 0, text[: MAX_CHARACTERS // 2], self._styles[style])
            self._sheet.set_row(self._row, min(lines * _LINE * scale + (18 if style == "heading" else 4), 409))
            self._row += 1

    def add(self, block: Block, printed: Printed) -> None:
        if isinstance(block, Paragraph):
            self.line("• " * (block.style == "bullet") + plain(block.runs), block.style)
            return
        if isinstance(block, Picture):
            png = png_of(block)
            width, height = int.from_bytes(png[16:20]), int.from_bytes(png[20:24])
            scale = min(0.5, 760 / width)
            options = {
                "image_data": BytesIO(png),
                "x_scale": scale * _OF_ITS_DPI,
                "y_scale": scale * _OF_ITS_DPI,
                "description": clean(block.chart.title),
            }
            self._sheet.insert_image(self._row, 0, "chart.png", options | {"y_offset": 6})
            self._row += int(height * scale // 20) + 2
        else:
            self._table(block)
        self.line(f"{getattr(block, 'note', '')} {printed.say('Query {number}', number=block.query)}".strip(), "small")

    def _table(self, table: Table) -> None:
        """As the other formats show it. The query's own sheet has the exact numbers."""
        span = _COLUMNS // len(table.names)
        for number, row in enumerate([table.names, *table.rows]):
            for at, (text, is_numeric) in enumerate(zip(row, table.is_numeric, strict=True)):
                style = self._book.add_format(
                    {"bold": not number, "bottom": 4 if number else 1, "align": "right" if is_numeric else "left"}
                )
                if span > 1:
                    self._sheet.merge_range(self._row, at * span, self._row, (at + 1) * span - 1, "", style)
                write_as_text(self._sheet, self._row, at * span, text, style)
            self._row += 1
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
