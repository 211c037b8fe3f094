"""HTML as tables and paragraphs. Markdown comes this way too."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

from tallyclaw.sources.grids.grid import Grid, Merge, rows_from
from tallyclaw.sources.reading import check_width

_BLOCKS = {"p", "div", "li", "br", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote", "section", "title", "tr"}
_UNSEEN = {"script", "style", "template", "sup"}
_WIDEST_SPAN = 1000


@dataclass
class SpannedTable:
    """Cells as markup gives them: row by row, each taking the next place that no earlier one spans."""

    caption: str = ""
    rows: list[list[str]] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    holds_a_table: bool = False
    _spanned_until: dict[int, int] = field(default_factory=dict)

    def add_cell(self, text: str = "", columns: int = 1, rows: int = 1) -> None:
        row, number = self.rows[-1], len(self.rows)
        row += [""] * (self._first_free() - len(row))
        check_width((start := len(row)) + columns)
        row += [text, *[""] * (columns - 1)]
        if columns > 1 or rows > 1:
            self.merges.append(Merge(number, start, number + rows - 1, start + columns - 1))
            self._spanned_until |= dict.fromkeys(range(start, start + columns), number + rows - 1)

    def _first_free(self) -> int:
        column = len(self.rows[-1])
        while self._spanned_until.get(column, 0) >= len(self.rows):
            column += 1
        return column

    @property
    def grid(self) -> Grid:
        rows = rows_from(enumerate(([" ".join(cell.split()) for cell in row] for row in self.rows), 1))
        return Grid(rows, merges=self.merges, is_one_table=True)


class Markup(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tables: list[SpannedTable] = []
        self.paragraphs = [""]
        self._open: list[SpannedTable] = []
        self._cell: int | None = None
        self._within: set[str] = set()
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN or tag == "caption":
            self._within.add(tag)
        if tag in _BLOCKS or tag in ("td", "th"):
            self.handle_data(" ")
            self.paragraphs += [""] * (tag in _BLOCKS)
        if tag == "table":
            for outer in self._open[-1:]:
                outer.holds_a_table = True
            self._open.append(table := SpannedTable())
            self.tables.append(table)
            self._cell = None
        elif self._open and tag in ("tr", "td", "th"):
            self._start_in_table(self._open[-1], tag, dict(attrs))

    def _start_in_table(self, table: SpannedTable, tag: str, attributes: dict[str, str | None]) -> None:
        self._cell = None
        if tag == "tr" or not table.rows:
            table.rows.append([])
        if tag != "tr":
            columns, rows = (_span(attributes.get(name)) for name in ("colspan", "rowspan"))
            table.add_cell("", columns, rows)
            self._cell = len(table.rows[-1]) - columns

    def handle_endtag(self, tag: str) -> None:
        self._within.discard(tag)
        if tag in ("td", "th", "tr", "table"):
            self._cell = None
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._within & _UNSEEN:
            return
        self.paragraphs[-1] += data
        if self._open and "caption" in self._within:
            self._open[-1].caption += data
        elif self._open and self._cell is not None:
            self._open[-1].rows[-1][self._cell] += data


def _span(given: str | None) -> int:
    return min(max(int(given), 1), _WIDEST_SPAN) if given and given.isdecimal() and len(given) < 9 else 1
